"""Sites to fall back on."""
