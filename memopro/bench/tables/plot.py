"""A table's headline figure as bars with intervals, one panel a mode."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from memopro.bench.tables.definition import HEADINGS
from memopro.bench.tables.lines import Line, Result

_OURS, _PUBLISHED = "#7fb2dd", "#c2410c"
_MARKERS = "Dsv^"


@rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def plot(result: Result) -> bytes:
    modes = list(dict.fromkeys(line.mode for line in result.lines))
    height = 2.2 + 0.34 * len(result.lines) / len(modes)
    figure = Figure(figsize=(2 + 5 * len(modes), height), layout="constrained")
    models = list(dict.fromkeys(model for line in result.lines for model in line.published))
    legend: dict[str, Any] = {}
    for mode, axes in zip(modes, figure.subplots(1, len(modes), squeeze=False)[0], strict=True):
        _panel(axes, [line for line in result.lines if line.mode == mode], result.table.headline, models)
        axes.set(title=mode, xlabel=f"{HEADINGS[result.table.headline]}, %")
        legend |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.suptitle(result.table.title, fontweight="bold")
    figure.supxlabel(textwrap.fill(result.method, 75 * len(modes)), fontsize=8)
    if legend:
        figure.legend(list(legend.values()), list(legend), loc="outside right upper", frameon=False, fontsize=8)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return png.getvalue()


def _panel(axes: Any, lines: Sequence[Line], key: str, models: list[str]) -> None:
    for y, line in enumerate(lines):
        if line.score and (value := line.score[key]) is not None:
            axes.barh(y, value, 0.6, color=_OURS, label="Measured,\nwith 95% interval")
            axes.plot(line.score["intervals"][key], [y, y], "|-", color="#1f2937", linewidth=1, clip_on=False)
        else:
            axes.text(99, y, "no score" if line.score else "not run", ha="right", va="center", color="grey")
        for model, value in line.published.items():
            marker = _MARKERS[models.index(model) % len(_MARKERS)]
            axes.plot(value, y, marker, color=_PUBLISHED, fillstyle="none", label=f"Published,\n{model}", clip_on=False)
    axes.set_yticks(range(len(lines)), [line.label for line in lines])
    axes.set(xlim=(0, 100), ylim=(len(lines) - 0.4, -0.6))
