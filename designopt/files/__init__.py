"""Problem files, tables, GIS layers and exports."""
