"""When each instruction ran, for as many as the recording has names."""

from functools import cache
from typing import NamedTuple

import numpy as np

from aicore_emu.machine.faults import site_at
from aicore_emu.machine.forms import FORMS
from aicore_emu.timing.calibration import CalibrationLike, find_calibration
from aicore_emu.timing.predict import check_l2, replay_launch
from aicore_emu.timing.profile import PIPE_NAMES
from aicore_emu.timing.recorder import Recording


class Event(NamedTuple):
    instruction: str
    site: str
    pipe: str
    start_us: float
    """From the start of the first core."""
    end_us: float


class Timeline(NamedTuple):
    """One core's first instructions that move or compute."""

    events: list[Event]
    left_out: int


def timelines(recording: Recording, l2: str, calibration: CalibrationLike) -> list[Timeline]:
    (tracks, spans, _), _ = replay_launch(
        recording, check_l2(l2), find_calibration(calibration), traced=True
    )
    mhz, line_at = recording.soc.frequency_mhz, cache(lambda site: str(site_at(site)))
    labels = np.frombuffer(b"".join(core_trace.labels for core_trace in recording.traces), np.int64)
    names = {
        id: recording.instruction_names.get(form.name, form.name) for id, form in FORMS.items()
    }
    events = [
        Event(names[form], line_at(site), PIPE_NAMES[pipe], start / mhz, end / mhz)
        for (form, site), (pipe, start, end) in zip(
            labels.reshape(-1, 2).tolist(), spans.tolist(), strict=True
        )
    ]
    shown = tracks["span_room"]
    return [
        Timeline(events[stop - count : stop], int(total - count))
        for count, stop, total in zip(shown, shown.cumsum(), tracks["work_count"], strict=True)
    ]
