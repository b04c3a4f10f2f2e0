"""Correlations, inverse matrices and their rank updates."""
