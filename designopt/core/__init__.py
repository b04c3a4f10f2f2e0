"""The compiled hot loops: correlation tables, move scoring, spending and annealing."""
