"""One whole compiled search under one plan."""
