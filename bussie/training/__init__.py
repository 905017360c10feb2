"""From labelled scans to a model folder, with the out-of-fold predictions behind its figures."""
