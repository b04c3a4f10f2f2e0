"""Problem files that ship with the package."""
