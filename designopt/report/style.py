"""The look that every picture shares, and how a picture is saved."""

from pathlib import Path
from typing import TYPE_CHECKING

from designopt.files.exports.palette import colour
from designopt.files.writing import whole_file
from designopt.model.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = (colour(0), colour(1))  # for charts: they stay apart in greyscale and colour blindness
INK = "#222222"
GREY = "#777777"
FAINT = "#dddddd"
FONT_SIZE = 9
DPI = 150
PICTURES = (".png", ".svg", ".pdf")


def tidy(axes: "Axes") -> None:
    """Strip a chart to its two labelled axes."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=FONT_SIZE - 1, color=GREY)
    axes.set_axisbelow(True)


def save_figure(figure: "Figure", path: str | Path) -> None:
    """Write a picture whole, in the format that the suffix names."""
    path = Path(path)
    kind = path.suffix[1:].lower()
    require(
        kind in figure.canvas.get_supported_filetypes(),
        f"{path} names no picture; end it with a suffix such as {', '.join(PICTURES)}",
    )
    with whole_file(path) as draft:
        figure.savefig(draft, format=kind, dpi=DPI, facecolor="white")
