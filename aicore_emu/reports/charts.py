"""The charts of the HTML report, as SVG whose words are still text."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, PercentFormatter

from aicore_emu.chips import Chip
from aicore_emu.chips.chip import KIB
from aicore_emu.reports.output import counted
from aicore_emu.reports.shares import summarise
from aicore_emu.timing.export import TRACKS, core_name
from aicore_emu.timing.profile import PIPES_OF, Profile
from aicore_emu.timing.timeline import Timeline

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2f6fb2", "#e08a2e", "#3a9a6b", "#8a63b8", "#8793a0"
_PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#c8554e", "#2a9bb0", "#a08a2c", "#c465a0", "#6b7a3a")
_PIPE_COLOURS = {"vector": BLUE, "mte2": ORANGE, "mte3": GREEN, "cube": PURPLE, "scalar": GREY}
_PIPE_COLOURS |= {"mte1": _PALETTE[4], "fixpipe": _PALETTE[5]}
_ROLE_COLOURS = {"even": BLUE, "head": BLUE, "tail": ORANGE, "idle": GREY}
_ROLE_COLOURS |= {"most": BLUE, "": GREEN, "least": ORANGE}
_HALF, _WHOLE = 6.0, 12.4
_MOST_EVENTS = 240
_MOST_MAPS = 8
_MOST_CORES = 256
_VECTOR_LANES, _CUBE_OPERATIONS = 64, 2 * 16 * 16 * 32
"""In a cycle: float32 lanes, and int8 multiplications and additions."""
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "aicore_emu",
    "text.parse_math": False,
    "font.size": 9,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
}


class Chart(NamedTuple):
    svg: str
    caption: str


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield


def _chart(figure: Figure, caption: str) -> Chart:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return Chart(text.getvalue()[text.getvalue().index("<svg") :], caption)


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}\N{HORIZONTAL ELLIPSIS}"


def shares(document: Mapping[str, Any]) -> Chart:
    """Each core's piece of the tensor, as tall as its share."""
    figure = Figure((_HALF, 1.9))
    axes, groups, unit = figure.subplots(), document["groups"], document["unit"]
    amounts = np.repeat(
        [group["amount"] for group in groups],
        [group["last_core"] - group["first_core"] + 1 for group in groups],
    )
    total, words = len(amounts), []
    for share in summarise(groups):
        colour, cores = _ROLE_COLOURS[share.role], list(share.cores)
        if total <= _MOST_CORES:
            axes.bar(cores, amounts[cores], 0.85, color=colour)
        else:
            own = np.where(np.isin(np.arange(total), cores), amounts, 0)
            axes.stairs(own, np.arange(total + 1) - 0.5, fill=True, color=colour)
        loads = f" in {counted(share.loads, 'load')}" if share.loads else ""
        role = f"{share.role} " * (share.role in ("head", "tail", "idle"))
        words.append(f"{counted(len(cores), f'{role}core')}: {share.amount(unit)}{loads}")
    axes.set(xlabel="core", ylabel=f"{_short(unit)}s", xlim=(-0.7, total - 0.3))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return _chart(figure, "; ".join(words[:4]) + ("; and more." if len(words) > 4 else "."))


def memory_map(budgets: Sequence[Mapping[str, Any]]) -> Chart:
    shown = budgets[:_MOST_MAPS]
    figure = Figure((_HALF, max(1.9, 0.95 * len(shown))))
    phased = len({budget["phase"] for budget in shown}) > 1
    for axes, budget in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
        _draw_memory(axes, budget)
        axes.set_ylabel(budget["memory"] + (f", phase {budget['phase'] + 1}" if phased else ""))
    figure.axes[-1].set_xlabel("address, KiB")
    fill = (f"{b['memory']}: {b['used']:,} of {b['capacity']:,} B" for b in shown)
    more = f" {len(budgets) - len(shown)} more are left out." if budgets[_MOST_MAPS:] else ""
    return _chart(figure, f"{'; '.join(fill)}, on the fullest core.{more}")


def _draw_memory(axes: Axes, budget: Mapping[str, Any]) -> None:
    """Regions lie under the buffer that they are cut from."""
    capacity, width = budget["capacity"] / KIB, max(budget["capacity"], budget["used"], 1) / KIB
    cut = {buffer["parent"] for buffer in budget["buffers"]}
    axes.axvspan(0, capacity, color="#edf0f3")
    for index, buffer in enumerate(budget["buffers"]):
        size, name = buffer["size"] / KIB, _short(buffer["name"])
        bottom, height = (
            (0, 0.6) if buffer["parent"] else (0.6, 0.4) if buffer["name"] in cut else (0, 1)
        )
        starts = buffer["address"] / KIB + size * np.arange(buffer["count"])
        colour = _PALETTE[index % len(_PALETTE)]
        axes.broken_barh(
            [(at, size) for at in starts], (bottom, height), fc=colour, ec="white", lw=0.6
        )
        turn = 0 if size / width > 0.013 * len(name) else 90
        text = {"ha": "center", "va": "center", "color": "white", "rotation": turn, "clip_on": True}
        for at in starts if size / width > 0.025 else ():
            axes.text(at + size / 2, bottom + height / 2, name, text)
    if budget["used"] > budget["capacity"]:
        axes.axvline(capacity, color="#b3261e", linewidth=2)
    axes.set(xlim=(0, width), ylim=(0, 1), yticks=[])
    axes.spines["left"].set_visible(False)


def timeline(profile: Profile, lines: Sequence[Timeline]) -> Chart:
    """The start of the slowest core of each kind."""
    cores, chosen = profile.cores, profile.slowest_cores
    start = min(cores[index].start_us for index in chosen)
    stop = max(cores[index].start_us + cores[index].us for index in chosen)
    whole = stop - start
    for index in chosen:
        # No pipe may look idle merely because its later instructions were left out.
        events = lines[index].events[: _MOST_EVENTS * len(chosen) ** 2]
        if events and len(events) < len(lines[index].events) + lines[index].left_out:
            latest = {event.pipe: event.end_us for event in events[len(events) // 2 :]}
            stop = min(stop, min(latest.values()))
    rows = [(i, pipe) for i in chosen for pipe in TRACKS if pipe in PIPES_OF[cores[i].kind]]
    figure = Figure((_WHOLE, 0.65 + 0.3 * len(rows)))
    axes = figure.subplots()
    bars: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
    for index in chosen:
        for event in lines[index].events:
            if event.start_us < stop and (index, event.pipe) in rows:
                row = rows.index((index, event.pipe))
                bars[event.instruction].append((row, event.start_us, event.end_us - event.start_us))
    names = sorted(bars, key=lambda name: -sum(bar[2] for bar in bars[name]))
    for rank, name in enumerate(names):
        row_of, left, length = zip(*bars[name], strict=True)
        named = rank < len(_PALETTE)
        label = _short(name).lstrip("_") if named else "others" * (rank == len(_PALETTE))
        colour = _PALETTE[rank] if named else GREY
        axes.barh(row_of, length, 0.72, left, color=colour, ec="white", lw=0.3, label=label)
    waits = [
        (rows.index((index, event.pipe)), event.start_us, event.end_us - event.start_us)
        for index in chosen
        for event in (wait.event for wait in lines[index].waits)
        if event.start_us < stop and (index, event.pipe) in rows
    ]
    if waits:
        row_of, left, length = zip(*waits, strict=True)
        axes.barh(row_of, length, 0.12, left, color=GREY, label="waiting")
    prefix = {i: f"{cores[i].kind} " * (len(chosen) > 1) for i in chosen}
    axes.set_yticks(range(len(rows)), [prefix[index] + TRACKS[pipe] for index, pipe in rows])
    axes.set(xlim=(start, max(stop, start + 1e-3)), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("\N{MICRO SIGN}s")
    if names:
        figure.legend(loc="outside right upper", ncols=1 + (len(names) > len(rows) + 2))
    who = " and ".join(core_name(cores[index], profile) for index in chosen)
    part = (
        f"The first {stop - start:,.2f} of {whole:,.2f} \N{MICRO SIGN}s"
        if stop - start < whole
        else "All"
    )
    return _chart(figure, f"{part} of {who}, the slowest. --trace writes every core, for Perfetto.")


def utilisation(profile: Profile) -> Chart:
    """Against the time of the whole launch, so that a core that ends early shows as less busy."""
    figure = Figure((_HALF, 2.5))
    whole = (profile.us - profile.launch_us) or 1
    grid = figure.subplots(1, len(profile.pipes), sharey=True, squeeze=False)[0]
    legend: dict[str, Any] = {}
    for axes, kind in zip(grid, profile.pipes, strict=True):
        cores = [core for core in profile.cores if core.kind == kind][:_MOST_CORES]
        edges = np.arange(len(cores) + 1) - 0.5
        running = [core.us / whole for core in cores]
        legend["running"] = axes.stairs(running, edges, fill=True, color="#e4e9ee")
        for pipe in PIPES_OF[kind]:
            busy = [core.busy_us[pipe] / whole for core in cores]
            legend[pipe] = axes.stairs(
                busy, edges, baseline=None, color=_PIPE_COLOURS[pipe], lw=1.8
            )
        axes.set(xlabel=f"{kind} core", xlim=(edges[0], edges[-1]), ylim=(0, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    grid[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(legend.values(), legend, loc="outside right upper")
    means = (
        ", ".join(f"{pipe} {share:.0%}" for pipe, share in pipes.items())
        for pipes in profile.pipes.values()
    )
    more = f" Only the first {_MOST_CORES} cores are drawn." * (len(profile.cores) > _MOST_CORES)
    return _chart(figure, f"Busy while running: {'; '.join(means)}.{more}")


def roofline(profile: Profile, soc: Chip, constants: Mapping[str, float]) -> Chart | None:
    """In 10^12 operations a second, for the cube if the kernel uses it."""
    moved, on_cube = profile.bytes_read + profile.bytes_written, profile.cube_operations > 0
    operations = profile.cube_operations or profile.vector_operations
    if not (moved and operations):
        return None
    width: float = soc.cube_cores * _CUBE_OPERATIONS if on_cube else soc.cores * _VECTOR_LANES
    width /= 1 if on_cube else min(constants["register_op"] or 1, 1)
    peak = width * soc.frequency_mhz / 1e6
    here, reached = operations / moved, operations / profile.us / 1e6
    memory, l2 = soc.memory_bandwidth / 1e12, soc.l2_bandwidth / 1e12
    span = np.geomspace(min(here, peak / l2) / 6, max(here, peak / memory) * 6, 200)
    figure = Figure((_HALF, 2.5))
    axes = figure.subplots()
    axes.loglog(span, np.minimum(span * l2, peak), "--", color=GREY, label=f"L2, {l2:.2g} TB/s")
    axes.loglog(
        span, np.minimum(span * memory, peak), color=BLUE, label=f"memory, {memory:.2g} TB/s"
    )
    axes.plot(here, reached, "o", color=ORANGE, markersize=8, label="this launch")
    axes.set(xlabel="operations for each byte copied to or from GM", ylabel="TOP/s")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(FuncFormatter(lambda *_: ""))
    axes.legend(loc="lower right")
    unit = "the cube's int8" if on_cube else "the vector unit's float32"
    rate = f"{moved / profile.us / 1e6:.3g} TB/s"
    return _chart(
        figure, f"{reached:.3g} TOP/s and {rate}, launch included; {unit} peak is {peak:.3g}."
    )
