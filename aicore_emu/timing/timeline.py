"""When each instruction ran and each pipe waited, for as many as the recording has names."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from aicore_emu.errors import Site
from aicore_emu.machine.faults import describe_flag, site_at
from aicore_emu.machine.forms import FORMS, Cost
from aicore_emu.machine.hardware import HardEvent, flag_setting_pipe, setting_pipe
from aicore_emu.machine.state import KERNEL_IDS
from aicore_emu.timing.calibration import CalibrationLike, find_calibration
from aicore_emu.timing.predict import check_l2, replay_launch
from aicore_emu.timing.profile import PIPE_NAMES
from aicore_emu.timing.recorder import CoreTrace, Recording
from aicore_emu.timing.trace import LABEL_SIZE, STEP_SIZE, Control, unpack_steps


class Event(NamedTuple):
    instruction: str
    site: Site | None
    pipe: str
    start_us: float
    """From the start of the first core."""
    end_us: float


class Wait(NamedTuple):
    event: Event
    """The call that kept a pipe idle, and for how long."""
    awaited: str
    """A pipe, `all pipes` or `other cores`."""
    flag: str | None = None
    cause: Event | None = None
    """The instruction of this core whose end it waited for."""


class Timeline(NamedTuple):
    """One core's first instructions that move or compute, and the waits among them."""

    events: list[Event]
    waits: list[Wait]
    issuing: list[tuple[Site | None, float]]
    """The scalar unit's microseconds for each step."""
    left_out: int


def timelines(
    recording: Recording, l2: str, calibration: CalibrationLike, most: Sequence[int] | None = None
) -> list[Timeline]:
    """`most` limits the instructions of each core."""
    traces = recording.traces
    traced = [
        _steps_to_trace(core_trace, None if most is None else most[index])
        for index, core_trace in enumerate(traces)
    ]
    (tracks, spans, _), _ = replay_launch(
        recording, check_l2(l2), find_calibration(calibration), traced
    )
    for name in ("start", "end", "issuing"):
        spans[name] /= recording.soc.frequency_mhz
    reader = _Reader(recording)
    own_spans = np.split(spans, np.cumsum(traced)[:-1])
    return list(map(reader.timeline, traces, own_spans, tracks["work_count"].tolist()))


def _is_work(kinds: np.ndarray) -> np.ndarray:
    return (kinds < Control.SET) & (kinds != Cost.SCALAR)


def _steps_to_trace(core_trace: CoreTrace, most: int | None) -> int:
    labelled = len(core_trace.labels) // LABEL_SIZE
    if not most:
        return labelled if most is None else 0
    kinds, _ = unpack_steps(core_trace.steps[: labelled * STEP_SIZE])
    work = np.flatnonzero(_is_work(kinds))
    return int(work[most]) if most < len(work) else labelled


class _Reader:
    def __init__(self, recording: Recording) -> None:
        self.site_at = cache(site_at)
        spelt = recording.instruction_names
        self.names = {id: spelt.get(form.name, form.name) for id, form in FORMS.items()}

    def timeline(self, core_trace: CoreTrace, spans: np.ndarray, work_count: int) -> Timeline:
        kinds, amounts = unpack_steps(core_trace.steps[: len(spans) * STEP_SIZE])
        labels = np.frombuffer(core_trace.labels, np.int64).reshape(-1, 2)[: len(spans)].tolist()
        steps = [
            Event(self.names[form], self.site_at(site), PIPE_NAMES[pipe], start, end)
            for (form, site), (pipe, start, end, _) in zip(labels, spans.tolist(), strict=True)
        ]
        events = [steps[index] for index in np.flatnonzero(_is_work(kinds))]
        issuing = [(s.site, us) for s, us in zip(steps, spans["issuing"].tolist(), strict=True)]
        waits = _waits(steps, kinds, amounts.tolist())
        return Timeline(events, list(waits), issuing, work_count - len(events))


def _waits(steps: Sequence[Event], kinds: np.ndarray, subjects: Sequence[int]) -> Iterator[Wait]:
    latest: dict[str, Event] = {}
    before_flag: dict[int, Event | None] = {}
    for step, is_work, kind, subject in zip(
        steps, _is_work(kinds).tolist(), kinds.tolist(), subjects, strict=True
    ):
        if is_work:
            latest[step.pipe] = step
        elif kind == Control.SET:
            before_flag[subject] = latest.get(step.pipe)
        elif step.end_us <= step.start_us:
            continue
        elif kind == Control.WAIT:
            pipe = PIPE_NAMES[flag_setting_pipe(subject)]
            yield _for_pipe(step, pipe, describe_flag(subject), before_flag.get(subject))
        elif kind == Control.ORDER:
            pipe = PIPE_NAMES[setting_pipe(subject)]
            yield _for_pipe(step, pipe, str(HardEvent(subject)), latest.get(pipe))
        elif kind == Control.BARRIER:
            last = max(latest.values(), key=lambda event: event.end_us, default=None)
            yield _for_pipe(step, "all pipes", None, last)
        elif kind == Control.CROSS_WAIT:
            flag = f"cross-core flag {subject}" if subject < KERNEL_IDS else "Matmul"
            yield Wait(step, "other cores", flag)
        else:
            yield Wait(step, "other cores")


def _for_pipe(step: Event, awaited: str, flag: str | None, last: Event | None) -> Wait:
    """A pipe that had long ended its last instruction was itself waiting."""
    return Wait(step, awaited, flag, last if last and last.end_us > step.start_us else None)
