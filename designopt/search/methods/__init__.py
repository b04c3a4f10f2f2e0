"""Which runs to make, and for how long."""
