"""After the field: the trained rule, its map, and the accuracy of that map."""
