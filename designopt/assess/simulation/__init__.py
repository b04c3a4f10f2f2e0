"""Replay a campaign many times, to check the formulas."""
