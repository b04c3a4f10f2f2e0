"""Maps of a design: the ground, the marks on it, and the printed sheet."""

from designopt.report.maps.backdrop import Backdrop
from designopt.report.maps.printed import draw_legend, draw_map, map_figure, save_map

__all__ = ["Backdrop", "draw_legend", "draw_map", "map_figure", "save_map"]
