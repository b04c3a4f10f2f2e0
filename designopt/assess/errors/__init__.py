"""Error rates, by formula and by quadrature."""
