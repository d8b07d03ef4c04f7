"""The predicted speed-up of one strategy over another, with the boundaries of their templates."""

import base64
import html
import io
import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.reports.output import printable
from aicore_emu.reports.speedup_text import render_side_by_side
from aicore_emu.sweeps.rows import size_of

Pair = Mapping[str, Any]
_FORMS = ("png", "svg", "pdf", "html")
_MARKERS = "os^DvP<X>*hp"
_STYLE = {"text.parse_math": False, "font.size": 9, "svg.hashsalt": "aicore-emu"}
_TIMES = FuncFormatter(lambda value, _: f"{value:.3g}x")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<body style="font-family: system-ui, sans-serif; margin: 2em">
<img alt="{title}" style="max-width: 100%" src="data:image/svg+xml;base64,{picture}">
<pre>{table}</pre>
</body></html>
"""


def write_plot(path: Path, report: Mapping[str, Any]) -> None:
    if (form := path.suffix.lower()[1:]) not in _FORMS:
        raise EmulatorError(f"a plot is saved as .png, .svg, .pdf or .html, not as {path.name}")
    first, second = (report[side].rpartition("/")[2] for side in ("first", "second"))
    if first == second:
        first, second = report["first"], report["second"]
    title = printable(f"Predicted speed-up of {second} over {first}")
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _draw([pair for pair in report["pairs"] if pair["speedup"]])
        figure.suptitle(f"{title} (unchecked on a chip)", fontsize=12)
        figure.savefig(picture, format="svg" if form == "html" else form, dpi=130)
    content = picture.getvalue()
    if form == "html":
        table = "\n".join(line.plain for line in render_side_by_side({**report, "saved": []}))
        encoded = base64.b64encode(content).decode()
        page = _PAGE.format(title=html.escape(title), picture=encoded, table=html.escape(table))
        content = page.encode()
    with atomic_write(path) as stream:
        stream.write(content)


def _templates(pair: Pair) -> str:
    names = (pair[side]["template"] or "?" for side in ("first", "second"))
    return " -> ".join(dict.fromkeys(names))


def _draw(pairs: Sequence[Pair]) -> Figure:
    # One chip and one set of options make a plane; the one with most cases is mapped.
    planes = defaultdict(list)
    for pair in pairs:
        options = {name: value for name, value in pair["params"].items() if name != "shape"}
        if len(shape := pair["params"].get("shape", ())) > 1 and all(shape):
            words = (f"{name}={value}" for name, value in options.items())
            planes[" ".join([pair["chip"], *words])].append(pair)
    reach = max(1.1, *(max(pair["speedup"], 1 / pair["speedup"]) for pair in pairs))
    colours = {"cmap": "RdBu", "norm": LogNorm(1 / reach, reach), "edgecolors": "0.3", "lw": 0.4}
    figure = Figure((11, 9 if planes else 4.5), layout="constrained")
    if planes:
        name = max(planes, key=lambda each: len(planes[each]))
        _draw_map(figure.add_subplot(2, 1, 1), printable(name), planes[name], colours)
    _draw_bands(figure.add_subplot(*((2, 1, 2) if planes else (1, 1, 1))), pairs, colours)
    return figure


def _draw_map(axes: Axes, title: str, pairs: Sequence[Pair], colours: dict[str, Any]) -> None:
    """A marker for each template, and a bar between neighbouring shapes whose templates differ."""
    by_template, kinds = defaultdict(list), {}
    for pair in pairs:
        *leading, last = pair["params"]["shape"]
        kinds[last, math.prod(leading)] = name = _templates(pair)
        by_template[name].append((last, math.prod(leading), pair["speedup"]))
    for (name, found), marker in zip(sorted(by_template.items()), itertools.cycle(_MARKERS)):
        x, y, speedups = np.array(found, float).T
        dots = axes.scatter(x, y, c=speedups, marker=marker, zorder=3, **colours)
        axes.plot([], [], marker, color="0.5", label=printable(name))
    for along, bar in enumerate("|_"):
        line = sorted(kinds, key=lambda point: (point[1 - along], point[along]))
        middles = [
            np.sqrt(np.multiply(one, other, dtype=float))
            for one, other in itertools.pairwise(line)
            if one[1 - along] == other[1 - along] and kinds[one] != kinds[other]
        ]
        x, y = np.reshape(middles, (-1, 2)).T
        axes.plot(x, y, bar, color="0.1", markersize=16, label="boundary" * (not along))
    axes.set(title=title, xlabel="last dim", ylabel="product of the other dims")
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False)
    ticks = np.geomspace(colours["norm"].vmin, colours["norm"].vmax, 5)
    axes.figure.colorbar(dots, format=_TIMES, ticks=ticks).ax.yaxis.set_minor_locator(NullLocator())


def _draw_bands(axes: Axes, pairs: Sequence[Pair], colours: dict[str, Any]) -> None:
    ordered = sorted(pairs, key=lambda pair: (_templates(pair), size_of(pair)))
    middles, names = [], []
    for band, (name, members) in enumerate(itertools.groupby(ordered, _templates)):
        speedups = [pair["speedup"] for pair in members]
        places = band + np.linspace(0, 1, len(speedups) + 2)[1:-1]
        axes.scatter(places, speedups, c=speedups, zorder=3, **colours)
        axes.axvline(band, color="0.4", lw=0.6)
        middles.append(band + 0.5)
        names.append(printable(name).replace(" -> ", "\n-> "))
    axes.axhline(1, color="0.2", lw=0.8, linestyle="--")
    axes.set_yscale("log")
    narrow = colours["norm"].vmax < 4
    axes.yaxis.set_major_locator(MaxNLocator(6) if narrow else LogLocator(2))
    axes.yaxis.set_major_formatter(_TIMES)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_xticks(middles, names, rotation=90 if len(names) > 6 else 0)
    axes.set(xlim=(0, len(names)), ylabel="speed-up", title="All cases, by template and then size")
