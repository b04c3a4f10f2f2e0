"""Conventional designs and the budget frontier."""
