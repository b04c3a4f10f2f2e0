"""Pilot surveys in, and fitted problem files out."""
