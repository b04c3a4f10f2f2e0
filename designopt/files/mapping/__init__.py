"""After the field: results, models, cases to classify, and holdouts."""
