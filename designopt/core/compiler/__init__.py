"""All that rests on Numba's internals."""
