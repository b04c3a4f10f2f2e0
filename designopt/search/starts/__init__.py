"""Designs to start from."""
