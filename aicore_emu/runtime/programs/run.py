"""One run of a program: its requests are served, and each launch and fault is told as it comes."""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from aicore_emu.cpp import library_requests
from aicore_emu.cpp.host_side.platform import packed_platform
from aicore_emu.cpp.program import CppProgram
from aicore_emu.errors import EmulatorError, Fault, KernelFault, Site
from aicore_emu.files.suppressions import Suppressions
from aicore_emu.runtime.execute import has_error
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.programs.memory import ProgramMemory
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.timing.calibration import CalibrationLike
from aicore_emu.timing.profile import Profile

_ARGUMENTS = "<arguments>"
"""No allocation has this name."""


@dataclass(frozen=True)
class Launched:
    number: int
    name: str
    block_dim: int
    profile: Profile | None
    """None after a fault that stops a core, or for a launch that issues too much to be timed."""


@dataclass
class Outcome:
    status: int | None = None
    """The program's own, or None if a fault stopped it."""
    launches: int = 0
    microseconds: float = 0
    """Predicted, of the launches that were timed."""
    faults: list[Fault] = field(default_factory=list)
    """Each once, however many launches meet it."""
    silenced: list[Fault] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == 0 and not has_error(self.faults)


@dataclass(kw_only=True)
class ProgramRun:
    program: CppProgram
    options: LaunchOptions
    suppressions: Suppressions
    l2: str
    calibration: CalibrationLike
    tell: Callable[[Launched | Fault], None]
    _memory: ProgramMemory = field(default_factory=ProgramMemory, init=False)
    _outcome: Outcome = field(default_factory=Outcome, init=False)
    _seen: set[object] = field(default_factory=set, init=False)

    def run(self, arguments: Sequence[str], host_seconds: float) -> Outcome:
        self._chip_name = ctypes.create_string_buffer(self.program.soc.name.encode())
        ending = self.program.run(arguments, self._serve, host_seconds)
        self._report([replace(ending.crash, fatal=True)] if ending.crash else [])
        # As a shell would see it.
        self._outcome.status = None if ending.status is None else ending.status & 0xFF
        return self._outcome

    def _serve(self, request: str, words: Any, site: Site | None) -> Sequence[int] | None:
        try:
            return self._answer(request, words, site)
        except KernelFault as error:
            self._report(replace(fault, fatal=True) for fault in error.faults)
            return None

    def _answer(self, request: str, words: Any, site: Site | None) -> Sequence[int] | None:
        """The requests are those of `acl/acl.h`, `aicore/launch.h` and the host library."""
        memory, soc = self._memory, self.program.soc
        match request:
            case "launch":
                site = site.callers[0] if site and site.callers else site  # past the kernel's stub
                goes_on = self._launch(ctypes.string_at(words[0]), words[1], words[2], site)
                return () if goes_on else None
            case "library":
                return library_requests.answer(words, soc)
            case "copy":
                sizes = _size(words[1]), _size(words[3])
                *addresses, faults = memory.copy(words[0], sizes[0], words[2], sizes[1], site)
                self._report(faults)
                return addresses
            case "fill":
                return [memory.fill(words[0], _size(words[1]), _size(words[2]), site)]
            case "allocate_device":
                return [memory.allocate_device(_size(words[0]), site)]
            case "allocate_host":
                return [memory.allocate_host(_size(words[0]), site)]
            case "free_device":
                memory.free_device(words[0], site)
                return ()
            case "free_host":
                memory.free_host(words[0], site)
                return ()
        facts = {
            "chip_name": ctypes.addressof(self._chip_name),
            "platform": packed_platform(soc).address,
            "vector_cores": soc.cores,
            "cube_cores": soc.cube_cores,
            "nanoseconds": round(1000 * self._outcome.microseconds),
        }
        return [facts[request]]

    def _launch(self, signature: bytes, block_dim: int, arguments: int, site: Site | None) -> bool:
        """Every allocation is a tensor of the launch, so a pointer may come by any way."""
        tensors, outcome = self._memory.tensors(), self._outcome
        kernel = replace(self.program.kernel(signature), parameters=(_ARGUMENTS, *tensors))
        try:
            done = launch(
                kernel,
                {_ARGUMENTS: arguments, **tensors},
                soc=self.program.soc,
                block_dim=block_dim,
                options=replace(self.options, clock=True),
                suppressions=self.suppressions,
            )
        except EmulatorError as error:
            raise EmulatorError(f"{error}\n  in the launch at {site}") from error
        for tensor in filter(None, tensors.values()):
            if self.options.checks != "full":  # nothing has followed the writes
                tensor.bits[:] = 0xFF
            tensor.forget_overwritten_stores()
        stopped = any(fault.fatal for fault in done.faults)
        timed = not stopped and done.recording is not None and done.recording.complete
        profile = done.predict(l2=self.l2, calibration=self.calibration) if timed else None
        outcome.launches += 1
        outcome.microseconds += profile.us if profile else 0
        self.tell(Launched(outcome.launches, kernel.name, block_dim, profile))
        self._note((*done.faults, *done.silenced))
        return not stopped

    def _report(self, faults: Iterable[Fault]) -> None:
        self._note(map(self.suppressions.mark, faults))

    def _note(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            key = fault.kind, fault.severity, fault.site, fault.other_site, fault.silenced_by
            if (key, fault.buffer) in self._seen and not fault.fatal:
                continue
            self._seen.add((key, fault.buffer))
            if fault.silenced_by:
                self._outcome.silenced.append(fault)
            else:
                self._outcome.faults.append(fault)
                self.tell(fault)


def _size(word: int) -> int:
    return word % 2**64
