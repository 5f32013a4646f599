"""Found against false reminders an hour: a line for each run, and a panel for each split."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from memopro.bench.day.curves import Curves, Point

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # safe for colour blindness
_MARKERS = "osD^v"
_TICKS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_PANELS_ACROSS = 3
_CAPTION = "Each point is a run at the sensitivity beside it.\nThe default is ringed. Dotted: 95% intervals."


@rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def plot(curves: Curves) -> bytes:
    splits, runs = (list(dict.fromkeys(getattr(point, key) for point in curves.points)) for key in ("split", "run"))
    across, down = min(len(splits), _PANELS_ACROSS), -(-len(splits) // _PANELS_ACROSS)
    figure = Figure(figsize=(1.5 + 5 * across, 0.8 + 4.2 * down + 0.2 * len(runs)), layout="constrained")
    most = max(point.figures["intervals"]["false_per_hour"][1] for point in curves.points)
    for n, split in enumerate(splits, 1):
        axes, points = figure.add_subplot(down, across, n), [point for point in curves.points if point.split == split]
        lines = [_line(axes, [point for point in points if point.run == run], k) for k, run in enumerate(runs)]
        _frame(axes, points[0], most)
    figure.legend(lines, runs, loc="outside upper center", frameon=False, ncols=across)
    figure.supxlabel(_CAPTION + f" {len(curves.left_out)} recording(s) left out." * bool(curves.left_out), fontsize=8)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return png.getvalue()


def _line(axes: Any, points: Sequence[Point], number: int) -> Any:
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    points = [point for point in points if point.figures["found"] is not None]
    # Where sensitivity changes nothing, as in the paper's pipeline, the points coincide and share a label.
    places: dict[tuple[float, float], list[Point]] = defaultdict(list)
    for point in points:
        places[_place(point)].append(point)
    for (x, y), there in places.items():
        default = next((point for point in there if point.default), None)
        intervals = (default or there[0]).figures["intervals"]
        bars = {"color": colour, "linewidth": 1, "linestyle": ":", "alpha": 1 if default else 0.35}
        axes.plot(intervals["false_per_hour"], [y, y], [x, x], intervals["found"], **bars)
        if default:
            axes.plot(x, y, "o", color=colour, markersize=13, fillstyle="none", clip_on=False)
        label = ", ".join(f"{point.sensitivity:g}" for point in there)
        offset = (8, -13) if number % 2 == 0 else (8, 6)
        axes.annotate(label, (x, y), offset, textcoords="offset points", color=colour, fontsize=8)
    xs, ys = ([_place(point)[axis] for point in points] for axis in (0, 1))
    return axes.plot(xs, ys, marker=marker, color=colour, markersize=5, clip_on=False)[0]


def _place(point: Point) -> tuple[float, float]:
    return point.figures["false_per_hour"], point.figures["found"]


def _frame(axes: Any, point: Point, most: float) -> None:
    """The scale is logarithmic past one an hour, since a good run and a bad one lie a hundredfold apart."""
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    ticks = [tick for tick in _TICKS if tick <= 1.3 * most]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.minorticks_off()
    axes.grid(color="#eeeeee")
    size = "{recordings} recording(s), {minutes:g} min, {due} due".format(**point.figures)
    axes.set(xlim=(-0.25, 1.3 * most), ylim=(-6, 104), xlabel="False reminders an hour", ylabel="Due matters found, %")
    axes.set_title(f"{point.split}: {size}", fontsize=10, pad=10)
