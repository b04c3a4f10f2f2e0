"""Ways to improve one design: annealing, dense or in windows, descent and tabu search."""
