"""A prediction in the forms of the vendor's tools: the simulator's trace, and msprof's CSV."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.paths import user_path
from aicore_emu.timing.calibration import CalibrationLike
from aicore_emu.timing.profile import PIPES_OF, CoreTime, Profile
from aicore_emu.timing.recorder import Recording
from aicore_emu.timing.timeline import Event, Timeline, Wait, timelines

TRACKS = {
    "scalar": "SCALAR",
    "mte1": "MTE1",
    "cube": "CUBE",
    "fixpipe": "FIXP",
    "mte2": "MTE2",
    "vector": "VECTOR",
    "mte3": "MTE3",
}
_WAITS = " waits"
_UNITS = {"cube": "aic", "vector": "aiv"}
_COLUMNS = [
    "block_id",
    "sub_block_id",
    *(
        column
        for kind, unit in _UNITS.items()
        for column in (
            f"{unit}_time(us)",
            f"{unit}_total_cycles",
            *(
                f"{unit}_{pipe.replace('vector', 'vec')}_{figure}"
                for pipe in PIPES_OF[kind]
                for figure in ("time(us)", "ratio")
            ),
        )
    ),
]


def core_name(core: CoreTime, profile: Profile) -> str:
    if core.kind != "vector":
        return f"core{core.block}" + (".cubecore0" if core.kind == "cube" else "")
    pair, number = (
        (core.block, core.sub_block) if "cube" in profile.pipes else divmod(core.block, 2)
    )
    return f"core{pair}.veccore{number}"


def save_trace(
    path: str | PathLike[str], profile: Profile, recording: Recording, calibration: CalibrationLike
) -> None:
    """`profile` is the prediction for this recording and this calibration."""
    write_trace(user_path(path), profile, timelines(recording, profile.l2, calibration))


def write_trace(path: Path, profile: Profile, lines: Sequence[Timeline]) -> None:
    document = {
        "displayTimeUnit": "ns",
        "otherData": {
            "times": profile.label,
            "soc": profile.soc,
            "l2": profile.l2,
            "calibration": profile.calibration,
            "launch_us_left_out": profile.launch_us,
            "instructions_left_out": sum(timeline.left_out for timeline in lines),
        },
        "traceEvents": list(_events(profile, lines)),
    }
    with atomic_write(path) as stream:
        stream.write(json.dumps(document, separators=(",", ":")).encode())


def _events(profile: Profile, lines: Sequence[Timeline]) -> Iterator[dict[str, Any]]:
    for index, (core, timeline) in enumerate(zip(profile.cores, lines, strict=True)):
        pid = core_name(core, profile)
        yield {"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": index}}
        tracks = [track for pipe, track in TRACKS.items() if pipe in PIPES_OF[core.kind]]
        for order, tid in enumerate(track + part for track in tracks for part in ("", _WAITS)):
            place = {"sort_index": order}
            yield {"ph": "M", "name": "thread_sort_index", "pid": pid, "tid": tid, "args": place}
        for event in timeline.events:
            start, end = _rounded(event)
            yield {
                "ph": "X",
                "name": event.instruction,
                "pid": pid,
                "tid": TRACKS[event.pipe],
                "ts": start,
                "dur": round(end - start, 3),
                "args": {"code": str(event.site)},
            }
        for wait in timeline.waits:
            yield from _wait_events(pid, wait)
        if timeline.left_out:
            yield {
                "ph": "i",
                "s": "p",
                "name": f"{timeline.left_out:,} more instructions are left out",
                "pid": pid,
                "tid": "SCALAR",
                "ts": round(max((e.end_us for e in timeline.events), default=core.start_us), 3),
                "args": {"core_ends_us": core.start_us + core.us},
            }


def _rounded(event: Event) -> tuple[float, float]:
    """Rounding both ends alike keeps neighbours from overlapping."""
    return round(event.start_us, 3), round(event.end_us, 3)


def _wait_events(pid: str, wait: Wait) -> Iterator[dict[str, Any]]:
    """A begin and an end on a track of their own, so that complete events add up to busy time."""
    start, end = _rounded(wait.event)
    if start == end:
        return
    cause = wait.cause and f"{wait.cause.instruction} at {wait.cause.site}"
    said = {"code": str(wait.event.site), "flag": wait.flag, "waits_for": cause}
    name = f"wait for {TRACKS.get(wait.awaited, wait.awaited)}"
    both = {"name": name, "cat": "wait", "pid": pid, "tid": TRACKS[wait.event.pipe] + _WAITS}
    yield {"ph": "B", **both, "ts": start, "args": {key: v for key, v in said.items() if v}}
    yield {"ph": "E", **both, "ts": end}


def write_pipe_csv(path: Path, profile: Profile) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, restval="NA", lineterminator="\n")
    writer.writeheader()
    writer.writerows(_row(core, profile.frequency_mhz) for core in profile.cores)
    with atomic_write(path) as stream:
        stream.write(text.getvalue().encode())


def _row(core: CoreTime, mhz: int) -> dict[str, Any]:
    """The 310P's one core fills the columns of both units."""
    kinds = list(_UNITS) if core.kind == "unified" else [core.kind]
    row: dict[str, Any] = {"block_id": core.block, "sub_block_id": f"{kinds[0]}{core.sub_block}"}
    for kind in kinds:
        unit = _UNITS[kind]
        row[f"{unit}_time(us)"], row[f"{unit}_total_cycles"] = (
            f"{core.us:.6f}",
            round(core.us * mhz),
        )
        for pipe in PIPES_OF[kind]:
            name, busy = f"{unit}_{pipe.replace('vector', 'vec')}", core.busy_us[pipe]
            row[f"{name}_time(us)"] = f"{busy:.6f}"
            row[f"{name}_ratio"] = f"{busy / (core.us or 1):.6f}"
    return row
