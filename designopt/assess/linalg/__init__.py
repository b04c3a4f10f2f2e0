"""Factors of correlation matrices, and the effective sizes that follow from them."""
