"""Sums of a correlation factor over many places or times."""
