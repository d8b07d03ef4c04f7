"""Where the slowest core's time goes, by line of the kernel's source."""

from collections import defaultdict
from typing import Any, NamedTuple

from aicore_emu.errors import Site
from aicore_emu.timing.calibration import CalibrationLike
from aicore_emu.timing.export import core_name
from aicore_emu.timing.profile import Profile
from aicore_emu.timing.recorder import Recording
from aicore_emu.timing.timeline import Timeline, timelines

ISSUING = "issuing"


class LineTime(NamedTuple):
    """What one line has one pipe do, or wait for."""

    site: Site | None
    pipe: str
    instruction: str
    """Or `issuing`, for the scalar unit's time to issue it and the scalar calls before it."""
    waits_for: str | None
    calls: int
    us: float


class CoreLines(NamedTuple):
    core: str
    us: float
    lines: list[LineTime]
    """The longest first. Pipes overlap, so only those of one pipe add up."""
    left_out: int
    """The core's last instructions, which were recorded without their lines."""

    def to_json(self) -> dict[str, Any]:
        def site(where: Site | None) -> dict[str, Any] | None:
            return {"file": where.file, "line": where.line, "text": where.text} if where else None

        lines = [line._asdict() | {"site": site(line.site)} for line in self.lines]
        return self._asdict() | {"lines": lines}


def time_by_line(
    profile: Profile, recording: Recording, calibration: CalibrationLike
) -> list[CoreLines]:
    """For the slowest core of each kind. `profile` is the prediction for this recording."""
    chosen, cores = profile.slowest_cores, profile.cores
    most = [len(trace.labels) * (index in chosen) for index, trace in enumerate(recording.traces)]
    traced = timelines(recording, profile.l2, calibration, most)
    return [
        CoreLines(core_name(cores[i], profile), cores[i].us, _totals(traced[i]), traced[i].left_out)
        for i in chosen
    ]


def _totals(timeline: Timeline) -> list[LineTime]:
    times: dict[tuple[Site | None, str, str, str | None], list[float]] = defaultdict(list)
    busy = [(event, None) for event in timeline.events]
    for event, awaited in (*busy, *((wait.event, wait.awaited) for wait in timeline.waits)):
        key = event.site, event.pipe, event.instruction, awaited
        times[key].append(event.end_us - event.start_us)
    for site, us in timeline.issuing:
        if us:
            times[site, "scalar", ISSUING, None].append(us)
    lines = (LineTime(*key, len(each), sum(each)) for key, each in times.items())
    return sorted(lines, key=lambda line: -line.us)
