"""Whether any design keeps the rules, and if none does, why."""
