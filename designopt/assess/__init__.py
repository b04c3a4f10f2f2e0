"""A finished design's figures, from the full model."""
