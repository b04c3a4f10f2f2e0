"""Saved progress, which workers can share."""
