"""Distances on the ground, straight and by road."""
