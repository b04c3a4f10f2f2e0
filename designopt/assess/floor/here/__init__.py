"""Bounds for cases on the sampled ground."""
