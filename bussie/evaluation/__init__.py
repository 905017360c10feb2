"""Splits, metrics and the record of a run. Every figure is computed from per-image rows."""
