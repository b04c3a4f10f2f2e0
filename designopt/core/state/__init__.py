"""A search's working copy of a design, and the life of one move."""
