"""A design as work in the field: its visits, routes, costs and rules."""
