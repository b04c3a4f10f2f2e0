"""A search's saved progress, which workers can share. It knows nothing of the search itself."""
