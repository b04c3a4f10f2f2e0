"""The designs that people would use without a search, under the problem's own rules."""
