"""A design in the formats that crews and GIS users open."""
