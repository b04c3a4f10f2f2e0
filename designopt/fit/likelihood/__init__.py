"""The likelihood of a pilot under a family of correlation models, and its maximum."""
