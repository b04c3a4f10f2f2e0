"""Vector layers and road networks."""
