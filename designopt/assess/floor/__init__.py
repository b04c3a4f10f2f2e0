"""A proved lower bound on AEER."""
