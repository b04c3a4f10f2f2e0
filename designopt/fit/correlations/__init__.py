"""Each class's correlation: its terms, its parameters, and how sure they are."""
