"""Frozen problem data, correlation models, prices and designs. No I/O."""
