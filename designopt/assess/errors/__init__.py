"""Error rates, by formula and by simulation."""
