"""The classes to be told apart: their features, and the boundary between them."""
