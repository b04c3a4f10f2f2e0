"""Proved lower bounds on 1/c, the variance of an estimated mean, for the floor on AEER."""
