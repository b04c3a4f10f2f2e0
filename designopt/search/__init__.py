"""Search policy in Python, on top of the compiled core."""
