"""The report's map: pan, zoom, hover and a date filter, all in the browser."""

from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import (
    CDSView,
    ColumnDataSource,
    CustomJS,
    HoverTool,
    IndexFilter,
    Label,
    LayoutDOM,
    Legend,
    LegendItem,
    LinearColorMapper,
    Select,
    WheelZoomTool,
)
from bokeh.plotting import figure

from designopt.assess.evaluation import Evaluation
from designopt.files.exports.sheets import FieldSheets
from designopt.model.design import SAMPLES
from designopt.report.backdrop import Backdrop
from designopt.report.style import AREAS, COLOURS, GREY, INK, REGIONS, RIMS, ROADS, TINTS
from designopt.report.text import counted, sample_label
from designopt.report.visits import visited

_WIDTH, _HEIGHT = 700, 640  # pixels, at most
_MARKERS = ("circle", "triangle")
_TIPS = [("site", "@site"), ("sample", "@sample"), ("x, y", "@place"), ("times", "@times")]
_FILTER = """
for (const [source, filter] of layers) {
    const wanted = Number(cb_obj.value)
    const rows = source.data.when.flatMap((when, row) => (when.includes(wanted) ? [row] : []))
    filter.indices = wanted < 0 ? null : rows
}
"""


def interactive_map(sheets: FieldSheets) -> LayoutDOM:
    evaluation = sheets.evaluation
    backdrop = Backdrop(evaluation.problem, evaluation.design)
    width = min(_WIDTH, round(_HEIGHT / backdrop.shape))
    zoom = WheelZoomTool(zoom_on_axis=False)  # zooming one axis would distort the map
    plot = figure(
        name="map",
        frame_width=width,
        frame_height=round(width * backdrop.shape),
        x_range=(backdrop.low[0], backdrop.high[0]),
        y_range=(backdrop.low[1], backdrop.high[1]),
        tools=["pan", zoom, "zoom_in", "zoom_out", "reset"],
        active_scroll=zoom,
        toolbar_location="above",
    )
    plot.toolbar.logo = None
    plot.grid.visible = False
    for axis in plot.axis:
        axis.update(axis_line_color=GREY, major_label_text_color=GREY, minor_tick_line_color=None)
        axis.formatter.use_scientific = False

    layers = _Layers(plot, backdrop, evaluation)
    layers.regions()
    layers.outlines()
    layers.routes()
    layers.sites(sheets, width)
    layers.scale_bar()
    legend = Legend(items=layers.legend, location="top", border_line_color=None)
    legend.update(click_policy="hide", label_text_font_size="12px")
    plot.add_layout(legend, "right")
    if len(layers.times) == 1:
        return plot
    labels = evaluation.problem.times.labels(layers.times)
    options = [("-1", "all"), *((str(at), label) for at, label in enumerate(labels))]
    noun = "Time" if evaluation.problem.times.kind == "number" else "Date"
    chooser = Select(name="date", title=noun, value="-1", options=options)
    chooser.js_on_change("value", CustomJS(args={"layers": layers.filtered}, code=_FILTER))
    return column(chooser, plot)


class _Layers:
    def __init__(self, plot: figure, backdrop: Backdrop, evaluation: Evaluation) -> None:
        self.plot, self.backdrop, self.evaluation = plot, backdrop, evaluation
        self.times = np.unique(evaluation.design.time)
        self.legend: list[LegendItem] = []
        self.filtered: list[tuple[ColumnDataSource, IndexFilter]] = []

    def _name(self, label: str, renderer: Any) -> None:
        self.legend.insert(0, LegendItem(label={"value": label}, renderers=[renderer]))

    def _dated(self, data: dict[str, Any]) -> dict[str, Any]:
        """A glyph's data, which the date filter narrows by its `when` column."""
        source, rows = ColumnDataSource(data), IndexFilter()
        self.filtered.append((source, rows))
        return {"source": source, "view": CDSView(filter=rows)}

    def regions(self) -> None:
        backdrop, regions = self.backdrop, self.backdrop.regions
        if regions is not None:
            left, right, bottom, top = regions.extent
            tints = LinearColorMapper(["white", *TINTS], low=-0.5, high=3.5)
            size = {"dw": right - left, "dh": top - bottom}
            self.plot.image([regions.cells], x=left, y=bottom, color_mapper=tints, **size)
            if backdrop.dotted:
                self.plot.scatter(*backdrop.xy[backdrop.users > 0].T, size=2, color="#999999")
        for code in (3, 2, 1):
            if (mine := backdrop.users == code).any():
                x, y = backdrop.xy[mine].T if regions is None else ([np.nan], [np.nan])
                style = {"fill_color": TINTS[code - 1], "line_color": GREY, "line_width": 0.5}
                dots = self.plot.scatter(
                    x, y, marker="square", size=6 if regions is None else 16, **style
                )
                self._name(REGIONS[code - 1], dots)

    def outlines(self) -> None:
        for kind, (label, hatch, colour) in AREAS.items():
            if areas := list(self.backdrop.polygons(kind)):
                x, y = ([[[ring[:, at] for ring in area]] for area in areas] for at in (0, 1))
                style = {"fill_alpha": 0, "hatch_pattern": hatch, "hatch_color": colour}
                self._name(label, self.plot.multi_polygons(x, y, line_color=colour, **style))
        for kind, (label, _, colour) in (AREAS | {"roads": ("roads", "", ROADS)}).items():
            if lines := self.backdrop.lines(kind):
                x, y = ([line[:, at].tolist() for line in lines] for at in (0, 1))
                self._name(label, self.plot.multi_line(x, y, color=colour))

    def routes(self) -> None:
        if (travel := self.evaluation.problem.travel) is None:
            return
        routes = self.evaluation.routes
        lines = [self.backdrop.route(route.xy) for route in routes]
        data = {
            "x": [line[:, 0] for line in lines],
            "y": [line[:, 1] for line in lines],
            "when": [[int(np.searchsorted(self.times, route.time))] for route in routes],
        }
        self._name("routes", self.plot.multi_line("x", "y", color=INK, **self._dated(data)))
        x, y = self.backdrop.place(travel.depot[None]).T
        style = {"fill_color": "white", "line_color": INK}
        self._name("depot", self.plot.scatter(x, y, marker="star", size=16, **style))

    def sites(self, sheets: FieldSheets, width: int) -> None:
        problem, design = self.evaluation.problem, self.evaluation.design
        table = sheets.sites
        size = float(np.clip(width * np.sqrt(self.backdrop.shape / (7 * len(table))), 3, 11))
        for index in (1, 0):
            if len(old := visited(problem.existing, index).xy):
                style = {"marker": _MARKERS[index], "line_color": RIMS[index], "line_width": 1.5}
                x, y = self.backdrop.place(old).T
                marks = self.plot.scatter(x, y, size=0.8 * size, fill_color="white", **style)
                self._name(f"{SAMPLES[index]} existing", marks)
        when = np.searchsorted(self.times, design.time)
        hover = HoverTool(tooltips=[*_TIPS, ("weight", "@weight{0.0000}")], renderers=[], limit=3)
        for index in (1, 0):
            own = table[table["sample"] == SAMPLES[index]]
            xy = own[["x", "y"]].to_numpy()
            x, y = self.backdrop.place(xy).T
            data = {
                "x": x,
                "y": y,
                "site": own["site"].tolist(),
                "sample": [sample_label(problem, index)] * len(own),
                "place": [f"{x:.9g}, {y:.9g}" for x, y in xy.tolist()],
                "times": own["times"].tolist(),
                "weight": own["weight"].to_numpy(),
                "when": [when[sheets.site_rows[site]].tolist() for site in own.index],
            }
            style = {"fill_color": COLOURS[index], "line_color": INK, "line_width": size / 15}
            marks = self.plot.scatter(
                "x", "y", marker=_MARKERS[index], size=size, **style, **self._dated(data)
            )
            marks.name = SAMPLES[index]
            hover.renderers.append(marks)
            self._name(f"{sample_label(problem, index, 24)}: {counted(len(own), 'site')}", marks)
        self.plot.add_tools(hover)

    def scale_bar(self) -> None:
        """Drawn on the ground, so that it stays true at every zoom."""
        length, label = self.backdrop.scale_bar
        x, y = self.backdrop.low + 0.012 * (self.backdrop.high - self.backdrop.low)
        self.plot.line([x, x + length], [y, y], color=INK, line_width=3)
        words = {"text": label, "text_font_size": "11px", "x_offset": 5, "y_offset": -5}
        self.plot.add_layout(Label(x=x + length, y=y, **words))
