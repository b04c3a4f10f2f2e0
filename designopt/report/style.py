"""The look that every picture shares, and how a picture is saved."""

from pathlib import Path
from typing import TYPE_CHECKING

from designopt.files.writing import whole_file
from designopt.model.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Blue and orange stay apart under colour blindness, and dark and light stay apart in greyscale.
COLOURS = ("#0b4a85", "#f0a020")
RIMS = ("#0b4a85", "#9a5b00")  # of the hollow marks for existing sites
TINTS = ("#aecae8", "#fdf0d5", "#e2e4e6")  # ground open to T1, to T2 and to both
REGIONS = ("T1 region", "T2 region", "open to both")
INK = "#222222"
GREY = "#777777"
FAINT = "#dddddd"
ROADS = "#999999"
# The label, hatching and colour of each kind of outlined area.
AREAS = {"exclusion": ("excluded", "/", GREY), "target": ("target zone", "x", "#7b3294")}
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
