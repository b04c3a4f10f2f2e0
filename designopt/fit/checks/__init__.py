"""What a pilot says against its fit."""
