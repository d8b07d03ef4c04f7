"""From a recording to a profile, and to the timeline behind it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.timing.calibration import Calibration, CalibrationLike, find_calibration
from aicore_emu.timing.profile import PIPE_NAMES, PIPES_OF, Bound, CoreTime, Profile
from aicore_emu.timing.rates import Rates, make_rates
from aicore_emu.timing.recorder import Recording
from aicore_emu.timing.replay import Replayed, replay

_KINDS = {kind.value: kind.name.lower() for kind in CoreKind}
_TIMES = "start", "end", "busy"
_BOUNDS: dict[str, Bound] = {"scalar": "scalar", "vector": "vector", "cube": "cube"}
"""Every other pipe moves data."""


def check_l2(l2: Any) -> str:
    if not isinstance(l2, str) or (word := l2.strip().lower()) not in ("cold", "warm"):
        raise EmulatorError(f"l2 must be cold or warm, not {l2!r}")
    return word


@lru_cache(maxsize=32)
def _settings(soc: Chip, calibration: Calibration) -> tuple[dict[str, float], Rates]:
    values = calibration.values(soc.family)
    return values, make_rates(soc, values)


def replay_launch(
    recording: Recording, l2: str, calibration: Calibration, traced: Sequence[int] = ()
) -> tuple[Replayed, float]:
    """The replay, and the launch cost in microseconds."""
    values, rates = _settings(recording.soc, calibration)
    replayed = replay(recording, rates, l2 == "warm", traced)
    starting = values["launch_per_core_us"] * replayed.totals.clock_count
    return replayed, values[f"{l2}_launch_us"] + starting


def predict_us(recording: Recording, l2: str, calibration: Calibration) -> float:
    """`Profile.us`, without the rest of the profile."""
    replayed, launch_us = replay_launch(recording, check_l2(l2), calibration)
    return launch_us + float(replayed.tracks["end"].max() / recording.soc.frequency_mhz)


def predict(
    recording: Recording,
    l2: str = "cold",
    calibration: CalibrationLike = None,
) -> Profile:
    soc, l2, calibration = recording.soc, check_l2(l2), find_calibration(calibration)
    (tracks, _, totals), launch_us = replay_launch(recording, l2, calibration)
    start, end, busy = ((tracks[name] / soc.frequency_mhz).tolist() for name in _TIMES)
    cores = _cores(recording, start, end, busy)
    last = max(end)
    # Only the last blocks to run can leave their cores idle.
    kind, at_once = cores[end.index(last)].kind, slice(-totals.clock_count, None)
    first = min(
        t for t, core in zip(end[at_once], cores[at_once], strict=True) if core.kind == kind
    )
    pipes = _shares(cores, busy)
    hardest = pipes[max(cores, key=lambda core: max(core.busy_us.values())).kind]
    busiest = max(hardest, key=hardest.__getitem__)
    return Profile(
        us=launch_us + last,
        launch_us=launch_us,
        bound="launch" if launch_us > last else _BOUNDS.get(busiest, "memory"),
        pipes=pipes,
        imbalance=1 - first / last if last else 0.0,
        soc=soc.name,
        frequency_mhz=soc.frequency_mhz,
        l2=l2,
        calibration=str(calibration),
        bytes_read=round(totals.bytes_read),
        bytes_written=round(totals.bytes_written),
        memory_bytes=round(totals.memory_bytes),
        vector_operations=sum(core_trace.vector_operations for core_trace in recording.traces),
        cube_operations=sum(core_trace.cube_operations for core_trace in recording.traces),
        cores=cores,
    )


def _cores(
    recording: Recording, starts: list[float], ends: list[float], busy: list[list[float]]
) -> tuple[CoreTime, ...]:
    return tuple(
        CoreTime(
            _KINDS[core_trace.kind],
            core_trace.block,
            core_trace.sub_block,
            start,
            end - start,
            dict(zip(PIPE_NAMES, pipes, strict=True)),
        )
        for core_trace, start, end, pipes in zip(recording.traces, starts, ends, busy, strict=True)
    )


def _shares(cores: Sequence[CoreTime], busy: list[list[float]]) -> dict[str, dict[str, float]]:
    shares = {}
    for kind, pipes in PIPES_OF.items():
        if own := [index for index, core in enumerate(cores) if core.kind == kind]:
            whole = sum([cores[index].us for index in own]) or 1
            sums = list(map(sum, zip(*[busy[index] for index in own], strict=True)))
            shares[kind] = {pipe: sums[PIPE_NAMES.index(pipe)] / whole for pipe in pipes}
    return shares
