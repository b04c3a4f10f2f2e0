"""From pilot data to model parameters."""
