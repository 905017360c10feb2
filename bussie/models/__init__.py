"""One interface, `Model`, and the three methods behind it."""
