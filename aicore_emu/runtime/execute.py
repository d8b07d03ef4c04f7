"""Launching a case, with data or as a dry run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.defaults import DEFAULT_TRACED, TRACED_FOR_LINES
from aicore_emu.errors import (
    Crash,
    EmulatorError,
    Fault,
    FaultKind,
    KernelFault,
    Severity,
    suggest,
    unless_refused,
)
from aicore_emu.files.suppressions import set_apart
from aicore_emu.host_memory import require_memory
from aicore_emu.machine.arguments import GlobalMemory, Role, TensorList
from aicore_emu.operators.compare import Comparisons, check_expected, compare
from aicore_emu.operators.declarations import check_kernels_struct
from aicore_emu.operators.definition import Arrays, Case, Operator, SomeOutputs
from aicore_emu.operators.hooks import call_hook, call_user_code, returned_by
from aicore_emu.operators.lists import Tensors, members, spread, with_members
from aicore_emu.runtime.results import Launch, LaunchOptions
from aicore_emu.tensors import TensorSpec, as_array, dtype_of
from aicore_emu.tiling import Tiling

if TYPE_CHECKING:
    from os import PathLike

    from aicore_emu.machine.kernels import Launchable
    from aicore_emu.timing.calibration import CalibrationLike
    from aicore_emu.timing.profile import Profile
    from aicore_emu.timing.recorder import Recording
    from aicore_emu.timing.source_lines import CoreLines


@dataclass(frozen=True, eq=False)
class Result:
    """What a run gave."""

    case: Case[Any] = field(repr=False)
    inputs: Arrays = field(repr=False)
    outputs: Arrays
    faults: tuple[Fault, ...]
    launch: Launch = field(repr=False)
    options: LaunchOptions = field(repr=False)
    engine: str = "emulated"
    """On the direct engine no kernel ran, and so no checks."""
    silenced: tuple[Fault, ...] = ()

    @property
    def unused_rules(self) -> list[str]:
        """The suppressions that silenced nothing."""
        return self.case.suppressions.unused(fault.silenced_by for fault in self.silenced)

    @property
    def tiling(self) -> Tiling:
        return self.case.tiling

    @property
    def soc(self) -> Chip:
        return self.case.soc

    @property
    def params(self) -> Any:
        return self.case.params

    @cached_property
    def profile(self) -> "Profile":
        """The predicted time on the chip, with a cold L2."""
        return self.predict()

    def predict(self, *, l2: str = "cold", calibration: "CalibrationLike" = None) -> "Profile":
        """The profile under other conditions."""
        from aicore_emu.runtime.accuracy import predict_case

        return predict_case(self.case, self._recording, l2, calibration)

    def save_trace(
        self,
        path: "str | PathLike[str]",
        *,
        l2: str = "cold",
        calibration: "CalibrationLike" = None,
    ) -> None:
        """Write the predicted timeline as a Chrome trace, for Perfetto."""
        from aicore_emu.timing.export import save_trace

        profile = self.predict(l2=l2, calibration=calibration)
        save_trace(path, profile, self._recording, calibration)

    def time_by_line(
        self, *, l2: str = "cold", calibration: "CalibrationLike" = None
    ) -> "list[CoreLines]":
        """The predicted time of each source line, on the slowest core of each kind."""
        from aicore_emu.timing.source_lines import time_by_line

        profile = self.predict(l2=l2, calibration=calibration)
        found = time_by_line(profile, self._recording, calibration)
        if any(core.left_out for core in found):
            with unless_refused():  # a kernel that needs its data keeps the part that it has
                return time_by_line(profile, self._record_again(TRACED_FOR_LINES), calibration)
        return found

    @cached_property
    def _recording(self) -> "Recording":
        """A run without the clock is repeated as a dry run, only when its time is asked for."""
        raise_on_error(self.faults)
        return self.launch.recording or self._record_again(DEFAULT_TRACED)

    def _record_again(self, traced: int) -> "Recording":
        steering = {name: self.inputs[name] for name in self.case.steering_inputs}
        options = LaunchOptions(
            dry=True,
            clock=True,
            traced=traced,
            auto_sync=self.options.auto_sync,
            work_limit=self.options.work_limit,
        )
        again = dry_run(self.case, options, steering)
        if has_error(again.faults) or (self.launch.work is None and needs_data(again.faults)):
            raise EmulatorError(
                "the kernel needs its data, so a dry run cannot time it; run it with clock=True\n"
                f"{again.faults[0]}"
            )
        if self.launch.work not in (None, again.launch.work):
            raise EmulatorError(
                "the kernel issues other instructions without its data, so a dry run cannot time "
                "it; run it with clock=True"
            )
        return again._recording

    def compare(
        self,
        expected: Mapping[str, Any] | None = None,
        *,
        atol: float | None = None,
        rtol: float | None = None,
    ) -> Comparisons:
        """A verdict for each output: against the operator's reference, or else `expected`."""
        if expected is None:
            expected = reference_outputs(self.case, self.inputs)
        if not (hasattr(expected, "keys") and len(expected)):
            names = ", ".join(self.outputs)
            raise EmulatorError(f"expected must map some of the outputs ({names}) to tensors")
        expected = spread(self.case.operator, expected)
        for name in set(expected.keys()) - self.outputs.keys():
            raise EmulatorError(f"there is no output {name}; {suggest(str(name), self.outputs)}")
        verdicts = Comparisons()
        for name, spec in self.case.outputs.items():
            if name not in expected:
                verdicts.not_compared += (name,)
                continue
            tolerance = self.case.tolerances[name].overridden(atol, rtol)
            want = as_array(name, expected[name])
            verdicts[name] = compare(name, spec, self.outputs[name], want, tolerance)
        return verdicts


def reference_outputs(case: Case[Any], inputs: Arrays) -> dict[str, np.ndarray]:
    op = case.operator
    if op.reference is None:
        raise EmulatorError(f"{op.name} has no reference to compare with")
    require_memory(case.allocated_bytes, "the reference")
    expected = call_user_code(f"the reference of {op.name}", op.reference, case, inputs)
    if not isinstance(expected, Mapping):
        raise Crash(f"the reference of {op.name} must map the outputs' names to arrays")
    specs = case.outputs
    if isinstance(expected, SomeOutputs):
        specs = {name: spec for name, spec in specs.items() if name in expected}
    expected = spread(op, expected)
    for name in specs.keys() - expected.keys():
        raise Crash(f"the reference of {op.name} gives no {name}")
    with returned_by(op, "the reference"):
        arrays = {name: as_array(name, expected[name]) for name in specs}
        for name, spec in specs.items():
            check_expected(name, spec, arrays[name])
    return arrays


def has_error(faults: Collection[Fault]) -> bool:
    return bool(faults) and any(fault.severity is Severity.ERROR for fault in faults)


def needs_data(faults: Iterable[Fault]) -> bool:
    """Whether a dry run read what it lacks, and so says nothing certain about a real one."""
    return any(fault.kind is FaultKind.DATA_NEEDED for fault in faults)


def raise_on_error(faults: Sequence[Fault], result: Any = None) -> None:
    if has_error(faults):
        raise KernelFault(faults, result)


def execute(case: Case[Any], inputs: Arrays, options: LaunchOptions) -> Result:
    """Run on inputs that have passed `check_inputs`. Faults are returned, never raised."""
    from aicore_emu.machine.lazy_zeros import LazyZeros  # see `_launch`

    op = case.operator
    if op.validate:
        call_hook(op, "validate", case, inputs)
    require_memory(case.allocated_bytes, "the outputs and the workspace")

    tensors: dict[str, Any] = {}
    for name, spec in case.inputs.items():
        tensors[name] = _memory(spec, "input", _padded(spec, inputs[name]))
    # Zeros, so that what a faulty kernel leaves unwritten never looks like an earlier result.
    # As Python it may print any part of them.
    lazy_outputs = {
        name: LazyZeros.like(_memory(spec, "output", None), at_once=bool(options.python))
        for name, spec in case.outputs.items()
        if name not in case.starts_as
    }
    outputs = {name: _starting_data(case, name, inputs) for name in case.starts_as}
    workspace = np.zeros(case.workspace.nbytes, np.uint8)
    tensors["workspace"] = _memory(case.workspace, "workspace", workspace)

    tensors |= lazy_outputs | _started(case, outputs)
    launch = _launch(case, tensors | _prepared(case, inputs), options)
    for name, lazy in lazy_outputs.items():
        lazy.clear_rest()
        outputs[name] = lazy.data
    outputs = {
        name: np.ndarray(spec.storage_shape, spec.storage, outputs[name])
        for name, spec in case.outputs.items()
    }
    return result_of(case, inputs, Tensors(op, outputs) if op.lists else outputs, launch, options)


def _starting_data(case: Case[Any], output: str, inputs: Arrays) -> Any:
    """A copy, so that the user's input stays as it was, for them and for the reference."""
    spec, start = case.outputs[output], case.starts_as[output]
    data = (
        inputs[start]
        if isinstance(start, str)
        else np.full(spec.storage_shape, start, spec.storage)
    )
    return np.pad(data.reshape(-1).view(np.uint8), (0, spec.slack))


def _started(case: Case[Any], data: Arrays) -> dict[str, GlobalMemory]:
    """The outputs that do not start undefined, and the inputs whose memory they share."""
    memories = {}
    for name, start in case.starts_as.items():
        memories[name] = _memory(case.outputs[name], "inout", data.get(name))
        if isinstance(start, str):
            memories[start] = _memory(case.inputs[start], "inout", data.get(name))
    return memories


def dry_run(case: Case[Any], options: LaunchOptions, inputs: Arrays | None = None) -> Result:
    """Issue every instruction but move no data. `inputs` replace the operator's steering ones."""
    assert options.dry
    steering = {**case.steering_inputs, **(inputs or {})}
    tensors = {
        name: _memory(spec, "input", _padded(spec, steering[name]) if name in steering else None)
        for name, spec in case.inputs.items()
    }
    tensors |= {name: _memory(spec, "output", None) for name, spec in case.outputs.items()}
    steered = [name for name, start in case.starts_as.items() if start in steering]
    tensors |= _started(case, {name: _starting_data(case, name, steering) for name in steered})
    tensors["workspace"] = _memory(case.workspace, "workspace", None)
    launch = _launch(case, tensors | _prepared(case, steering), options)
    return result_of(case, steering, {}, launch, options)


def _prepared(case: Case[Any], inputs: Arrays) -> dict[str, GlobalMemory]:
    op = case.operator
    prepared = call_hook(op, "prepare", case, inputs, gives=Mapping) if op.prepare else {}
    memories = {}
    for name, made in prepared.items():
        with returned_by(op, "prepare"):
            data = None if isinstance(made, TensorSpec) else as_array(name, made)
            spec = made if data is None else TensorSpec(data.shape, dtype_of(name, data))
        memories[name] = _memory(spec, "input", data)
    return memories


def _padded(spec: TensorSpec, data: np.ndarray) -> np.ndarray:
    return np.pad(data.reshape(-1).view(np.uint8), (0, spec.slack)) if spec.slack else data


def _memory(spec: TensorSpec, role: Role, data: np.ndarray | None) -> GlobalMemory:
    return GlobalMemory(
        dtype=spec.dtype,
        nbytes=spec.nbytes,
        data=data,
        role=role,
        slack=spec.slack,
        shape=spec.shape,
    )


def _launch(case: Case[Any], arguments: dict[str, Any], options: LaunchOptions) -> Launch:
    # Imported here, so that computing a tiling never loads the machine.
    import aicore_emu.runtime.launch as machine

    op, tiling = case.operator, case.tiling
    if faults := case.tiling_faults or check_kernels_struct(case.kernel, "tiling", tiling.data):
        return Launch(faults=tuple(faults), allocations=(), tiling_reads=frozenset(), writes={})
    kernel = launchable(case)
    arguments["tiling"] = tiling.data
    for name, value in case.extra_arguments.items():
        if isinstance(value, np.ndarray):
            value = _memory(TensorSpec(value.shape, dtype_of(name, value)), "input", value)
        arguments.setdefault(name, value)
    for name in op.lists:
        listed = {member: arguments.pop(member) for member in members(op, name, arguments)}
        arguments[name] = TensorList(listed)
    for name, parameter in zip(op.outputs, _output_parameters(op), strict=True):
        arguments.setdefault(parameter, arguments.get(name))
    for name in kernel.parameters:
        if name not in arguments and name not in op.inputs and name not in op.outputs:
            known = [*op.inputs, *op.outputs, "workspace", "tiling", *case.extra_arguments]
            raise Crash(
                f"the kernel takes {name}, which {op.name} does not supply; {suggest(name, known)}"
            )
    launch = machine.launch(
        kernel,
        {name: arguments.get(name) for name in kernel.parameters},
        soc=case.soc,
        block_dim=tiling.block_dim,
        tiling_key=tiling.tiling_key,
        schedule_mode=tiling.schedule_mode,
        options=options,
        suppressions=case.suppressions,
    )
    if launch.writes and case.starts_as:
        launch = replace(launch, writes={**launch.writes, **_shared_writes(case, launch.writes)})
    omitted = _omitted_outputs(case, kernel) if options.checks == "full" else ()
    return _with_faults(launch, case, [kernel.reword(fault) for fault in omitted])


def _shared_writes(case: Case[Any], writes: Arrays) -> dict[str, np.ndarray]:
    """An output that shares an input's memory is written under either name, or under both."""
    merged = {}
    for name, start in case.starts_as.items():
        names = {name, start, f"{name}_out" if name == start else name}
        if logs := [log for key, log in writes.items() if names & set(key.split("/"))]:
            merged[name] = np.concatenate(logs)
    return merged


def _with_faults(launch: Launch, case: Case[Any], more: Sequence[Fault]) -> Launch:
    if not more:
        return launch
    standing, silenced = set_apart([case.suppressions.mark(fault) for fault in more])
    return replace(
        launch, faults=(*launch.faults, *standing), silenced=(*launch.silenced, *silenced)
    )


def _output_parameters(op: Operator[Any]) -> list[str]:
    """A kernel is passed a tensor that it updates in place twice, as by the vendor's runtime."""
    return [f"{name}_out" if name in op.in_place else name for name in op.outputs]


def kernel_parameters(op: Operator[Any]) -> tuple[str, ...]:
    """In the order in which the vendor's runtime passes them."""
    named = zip(op.outputs, _output_parameters(op), strict=True)
    outputs = (parameter for name, parameter in named if name not in op.unpassed)
    return (*op.inputs, *outputs, "workspace", "tiling")


def launchable(case: Case[Any]) -> "Launchable":
    from aicore_emu.machine.kernels import Target  # see `_launch`

    op, tiling = case.operator, case.tiling
    dtypes = {name: spec.dtype for name, spec in (*case.inputs.items(), *case.outputs.items())}
    target = Target(case.soc, tiling.tiling_key, tiling.data.layout, kernel_parameters(op), dtypes)
    return case.kernel.specialise(target)


def _omitted_outputs(case: Case[Any], kernel: "Launchable") -> list[Fault]:
    """The machine checks only the outputs that the kernel takes."""
    taken = with_members(case.operator, (*kernel.parameters, *kernel.leaves), case.outputs)
    return [
        Fault(
            kind=FaultKind.OUTPUT_UNWRITTEN,
            severity=Severity.ERROR,
            message=f"no core writes {name}, since the kernel {kernel.name} does not take it",
            buffer=name,
            byte_range=(0, spec.nbytes),
            repair=f"take and write {name}, or say leaves=({name!r},) in @kernel if that is meant",
        )
        for name, spec in case.outputs.items()
        if spec.nbytes and name not in taken and name not in case.starts_as
    ]


def result_of(
    case: Case[Any],
    inputs: Arrays,
    outputs: Arrays,
    launch: Launch,
    options: LaunchOptions,
    engine: str = "emulated",
) -> Result:
    """With the warnings of the tiling and of the operator. A dry run has no outputs."""
    op = case.operator
    seen = {**inputs, **outputs} if outputs and not has_error(launch.faults) else {}
    own = call_hook(op, "warnings", case, seen, gives=Iterable) if op.warnings else ()
    if not all(isinstance(fault, Fault) for fault in own):
        raise Crash(f"warnings of {op.name} must return a list of Fault, not {own!r}")
    found = _with_faults(launch, case, (*case.tiling.warnings, *own))
    faults, silenced = tuple(found.faults), tuple(found.silenced)
    return Result(case, inputs, outputs, faults, launch, options, engine, silenced)


def unread_fields(result: Result, names: Collection[str]) -> list[Fault]:
    """A warning for each of these tiling fields that no core read."""
    if has_error(result.faults) or needs_data(result.faults):  # it may not have got that far
        return []
    return [
        Fault(
            kind=FaultKind.UNREAD_FIELD,
            severity=Severity.WARNING,
            message=f"{result.tiling.template} never read {name}, so setting it changed nothing",
        )
        for name in never_read(result, names)
    ]


def never_read(result: Result, names: Collection[str]) -> list[str]:
    reads = result.launch.tiling_reads
    places = {name: result.tiling.data.layout.field(name) for name in names}
    return [
        name
        for name, place in places.items()
        if reads is not None and reads.isdisjoint(range(place.offset, place.offset + place.size))
    ]
