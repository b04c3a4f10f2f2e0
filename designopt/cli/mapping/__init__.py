"""The commands for after the field."""
