"""`Operator`, from which all commands, runs and reports derive, and `Case`, which its hooks get."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, EmulatorError, Fault, suggest
from aicore_emu.files.suppressions import NO_SUPPRESSIONS, Suppressions
from aicore_emu.in_force import recordings
from aicore_emu.operators.declarations import Struct, check_key, check_operators_struct
from aicore_emu.operators.hooks import call_hook, call_strategy, returned_by
from aicore_emu.operators.lists import members, with_members
from aicore_emu.operators.sweeping import Axis, ProfiledCall, Space
from aicore_emu.operators.tolerance import (
    ANY_OUTPUT,
    EXACT,
    Bounds,
    Tolerance,
    Tolerances,
    tolerance_by_output,
)
from aicore_emu.tensors import TensorSpec, array_of, as_array
from aicore_emu.tiling import Tiling

Arrays = Mapping[str, np.ndarray]
TryTiling = Callable[[Mapping[str, Any]], Tiling | None]
Strategy = Callable[[Any, Any], Any]
"""A function from a chip and an operator's parameters to a `Tiling`."""
NamedStrategy = tuple[str, Strategy]
P = TypeVar("P")

# `run` and `tile` take these beside an operator's parameters.
RESERVED_NAMES = {"inputs", "soc", "strategy", "tiling", "checks", "engine", "threads", "python"}
RESERVED_NAMES |= {"clock", "l2", "calibration", "auto_sync", "trace_nan", "work_limit"}
RESERVED_NAMES |= {"suppressions"}


class SomeOutputs(dict[str, np.ndarray]):
    """What a reference returns that knowingly leaves outputs out. Those are not compared."""


@dataclass(frozen=True)
class KernelByCase:
    """For an operator's `kernel`, where the chip and the tiling do not say enough."""

    choose: Callable[[Case[Any]], Any]


@dataclass(frozen=True)
class OtherVersion:
    """A strategy that is the whole of another operator: its cases run that one's kernel too."""

    operator: Operator[Any]
    translate: Callable[[Any], Any]
    """From the first operator's parameters to this one's."""

    def __call__(self, soc: Chip, params: Any) -> Tiling:
        return next(iter(self.operator.strategies.values()))(soc, self.translate(params))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Operator(Generic[P]):
    """An operator. Derive one from another with `replace`. Its functions must be pure."""

    name: str
    summary: str = ""
    params: type[P]
    """A frozen dataclass. Its fields are the keywords of `run` and `tile`, and their flags."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    in_place: tuple[str, ...] = ()
    """The inputs that the kernel updates. Each is among the outputs too."""
    unpassed: tuple[str, ...] = ()
    """Those of `in_place` that a kernel which takes tensors by position gets only as inputs."""
    lists: tuple[str, ...] = ()
    """The inputs and outputs that are lists. The members of `x` are `x_0`, `x_1` and so on."""
    tensors: Callable[[Chip, P], Mapping[str, TensorSpec]]
    """The inputs and outputs that exist for these parameters. The kernel gets None for the rest."""

    strategies: Mapping[str, Callable[[Chip, P], Tiling]]
    default_strategy: Callable[[Chip, P], str] | None = None
    """Picks a strategy when the user names none. By default, the first."""
    default_soc: Callable[[P], str | None] | None = None
    """Names a chip for parameters that the usual default cannot serve; None for the rest."""
    tiling_struct: Callable[[Chip, int], Struct | Sequence[Struct] | None] | None = None
    """The struct that a chip reads for a tiling key, for tilings that arrive as bytes.

    Where strategies share a key, it gives all their structs, and the size of the bytes decides.
    """
    params_from_tiling: Callable[[Chip, Tiling], Mapping[str, Any]] | None = None
    """The parameters that a tiling which arrived as bytes implies. The user's own flags win."""
    complete_tiling: Callable[[Chip, P, Tiling], Tiling] | None = None
    """Adds the template names and the workspace, which bytes lack. By default, a strategy's."""
    attributes: Callable[[P], Mapping[str, Any]] | None = None
    """What a folder's tiling is given as a strategy. By default, the parameters of its names."""

    kernel: Any
    """A kernel, or a function from a chip and a tiling to one, which may import it late."""
    prepare: Callable[[Case[P], Arrays], Mapping[str, np.ndarray | TensorSpec]] | None = None
    """Work on the host, such as packing: what the kernel gets in place of some of these inputs.

    A dry run has only the steering inputs to offer, and takes a `TensorSpec` for the rest.
    """
    extra_arguments: Callable[[Case[P]], Mapping[str, Any]] | None = None
    """What else the kernel may take by name: numbers, and small arrays that it only reads."""
    starts_as: Callable[[Case[P]], Mapping[str, str | float]] | None = None
    """For some outputs: the input whose memory it shares, or a number that fills it beforehand."""

    direct: Callable[[Case[P]], Callable[[Arrays, int], None]] | None = None
    """For the direct engine: a function of the tensors and a number of host threads, which writes
    every byte of the outputs as the kernel would. It refuses a tiling that might have faults."""

    reference: Callable[[Case[P], Arrays], Arrays] | None = None
    """The outputs that the kernel must give for these inputs."""
    tolerance: Tolerances | Callable[[Case[P]], Tolerances] = EXACT
    """For all outputs, or by output; "dtype" follows the output's dtype. One that is left out
    must have equal bits."""

    params_from_inputs: Callable[[Mapping[str, TensorSpec]], Mapping[str, Any]] | None = None
    """What the inputs at hand say. By default, the first input gives `shape` and `dtype`."""
    validate: Callable[[Case[P], Arrays], None] | None = None
    """Refuses inputs for their values. Shapes and dtypes have been checked already."""
    steering_inputs: Callable[[P], Mapping[str, Any]] | None = None
    """The small inputs that decide the kernel's control flow, for runs that are given none.

    A tuple of numbers takes the shape and the dtype of its tensor.
    """
    random_input: Callable[[P, str, np.random.Generator], np.ndarray | None] | None = None
    """Random data for the input of that name, or None where normal or uniform data will do."""
    integers_below: Callable[[Case[P], str], int] | None = None
    """Random integers for that input lie from 0 up to this. By default, over the whole range."""

    warnings: Callable[[Case[P], Arrays], Iterable[Fault]] | None = None
    """Called after every launch with its inputs and outputs, or with none after a dry run."""
    notes: Callable[[Case[P], Arrays], Mapping[str, str]] | None = None
    """Labelled lines for the report of a run, from its inputs and outputs."""
    shares: Callable[[Case[P]], tuple[str, Sequence[int]]] | None = None
    """A unit of work, and how many each core takes. By default, what a dry run sees it write."""

    params_for_layer: Callable[[int, int, int], Mapping[str, Any]] | None = None
    """For presets: the parameters for so many tokens, and a linear layer's inputs and outputs."""
    edges: Callable[[Chip, TryTiling], Iterable[Axis]] | None = None
    """Where to look for edge shapes. It may try parameters on the strategy that is swept."""
    profiler_types: tuple[str, ...] = ()
    """What the profiler calls it. By default, its name in any letter case."""
    params_from_profile: Callable[[ProfiledCall], Mapping[str, Any]] | None = None
    """The parameters of a profiled call. By default, what its inputs say."""
    tuning_spaces: Callable[[Chip, P], Iterable[Space]] | None = None
    """What `tune` searches. Without it, `tune` picks among the strategies."""
    refresh: Callable[[], None] | None = None
    """Called at the start of each request, for an operator that is built from files."""

    def __post_init__(self) -> None:
        if not (isinstance(self.params, type) and dataclasses.is_dataclass(self.params)):
            raise EmulatorError(f"{self.name}: params must be a dataclass, not {self.params!r}")
        if taken := RESERVED_NAMES & {field.name for field in dataclasses.fields(self.params)}:
            raise EmulatorError(f"{self.name}: a parameter cannot be named {min(taken)}")
        if not isinstance(self.name, str):
            raise EmulatorError(f"an operator's name must be text, not {self.name!r}")
        if not all(map(_is_names, (self.inputs, self.outputs, self.profiler_types))):
            raise EmulatorError(
                f"{self.name}: profiler_types, inputs and outputs are tuples of names, as ('x',)"
            )
        if not (_is_names(self.in_place) and {*self.in_place} <= {*self.inputs} & {*self.outputs}):
            raise EmulatorError(f"{self.name}: in_place must name inputs that are outputs too")
        if not (_is_names(self.unpassed) and {*self.unpassed} <= {*self.in_place}):
            raise EmulatorError(f"{self.name}: unpassed must name some of in_place")
        names = [*self.inputs, *self.outputs, "workspace", "tiling"]
        if repeated := {name for name in names if names.count(name) > 1 + (name in self.in_place)}:
            raise EmulatorError(f"{self.name}: the tensor name {min(repeated)} is taken")
        if not (_is_names(self.lists) and set(self.lists) <= {*self.inputs, *self.outputs}):
            raise EmulatorError(f"{self.name}: lists must name some of the inputs and outputs")
        if not (
            isinstance(self.strategies, Mapping) and all(map(callable, self.strategies.values()))
        ):
            raise EmulatorError(f"{self.name}: strategies must map names to functions")
        if not callable(self.tolerance):
            tolerance_by_output(self.tolerance, self.outputs)
        for field in dataclasses.fields(self):
            hook = getattr(self, field.name)
            is_hook = field.name == "tensors" or (field.default is None and hook is not None)
            if is_hook and not callable(hook):
                raise EmulatorError(f"{self.name}: {field.name} must be a function, not {hook!r}")
        if not self.outputs or not self.strategies:
            raise EmulatorError(f"{self.name}: an operator needs an output and a strategy")

    def __repr__(self) -> str:
        return f"<operator {self.name}>"

    def replace(self, **changes: Any) -> Operator[P]:
        """A copy with some parts replaced. `direct` stands for the kernel, and goes with it."""
        known = [field.name for field in dataclasses.fields(self)]
        for name in changes.keys() - set(known):
            raise EmulatorError(f"an operator has no field {name}; {suggest(name, known)}")
        if changes.keys() & {"kernel", "extra_arguments"}:
            changes.setdefault("direct", None)
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True, kw_only=True, eq=False)
class Case(Generic[P]):
    """An operator with one chip, one set of parameters and one tiling: all that a launch needs."""

    operator: Operator[P]
    soc: Chip
    params: P
    tiling: Tiling
    strategy: str | None = None
    """The strategy's name, or None for a tiling that was handed in."""
    suppressions: Suppressions = NO_SUPPRESSIONS

    @cached_property
    def inputs(self) -> Mapping[str, TensorSpec]:
        return self._present(self.operator.inputs)

    @cached_property
    def outputs(self) -> Mapping[str, TensorSpec]:
        return self._present(self.operator.outputs)

    def _present(self, names: tuple[str, ...]) -> dict[str, TensorSpec]:
        op = self.operator
        specs = call_hook(op, "tensors", self.soc, self.params)
        if not (isinstance(specs, Mapping) and {*map(type, specs.values())} <= {TensorSpec}):
            raise Crash(f"tensors of {op.name} must map names to TensorSpec, not {specs!r}")
        for name in specs.keys() - set(with_members(op, (*op.inputs, *op.outputs), specs)):
            raise Crash(f"{op.name} has a tensor {name} that is no input and no output")
        if not with_members(op, op.outputs, specs):
            raise Crash(f"tensors of {op.name} lacks the output {op.outputs[0]}")
        return {name: specs[name] for name in with_members(op, names, specs)}

    @cached_property
    def starts_as(self) -> Mapping[str, str | float]:
        """For the outputs that do not start undefined: an input's name, or a number."""
        op = self.operator
        said = call_hook(op, "starts_as", self, gives=Mapping) if op.starts_as else {}
        starts: dict[str, str | float] = {}
        for name, start in {**said, **{n: n for n in op.in_place}}.items():
            outputs = members(op, name, self.outputs)
            with returned_by(op, "starts_as"):
                if not outputs and name not in op.outputs:
                    hint = suggest(str(name), op.outputs)
                    raise EmulatorError(f"there is no output {name}; {hint}")
                for output in () if isinstance(start, str) else outputs:
                    _check_fill(output, self.outputs[output].dtype, start)
            if not isinstance(start, str):
                starts |= dict.fromkeys(outputs, start)
                continue
            inputs = members(op, start, self.inputs)
            sizes = [self.inputs[each].nbytes for each in inputs]
            if outputs and [self.outputs[each].nbytes for each in outputs] != sizes:
                raise EmulatorError(
                    f"{name} cannot share the memory of {start}: their sizes differ"
                )
            starts |= zip(outputs, inputs, strict=False)
        return starts

    @cached_property
    def tiling_faults(self) -> tuple[Fault, ...]:
        """Where the tiling breaks what the operator declares. That needs no kernel."""
        op = self.operator
        faults = check_operators_struct(op, self.soc, self.tiling) if op.tiling_struct else []
        return tuple(faults or check_key(self.tiling, self.tiling.tiling_key))

    @cached_property
    def tolerances(self) -> Mapping[str, Tolerance]:
        op = self.operator
        given = call_hook(op, "tolerance", self) if callable(op.tolerance) else op.tolerance
        with returned_by(op, "tolerance"):
            listed = {m: name for name in op.lists for m in members(op, name, self.outputs)}
            named = tolerance_by_output(given, [*op.outputs, *listed])
        own = given if isinstance(given, Mapping) else ()
        named |= {member: named[name] for member, name in listed.items() if member not in own}
        stated = {name: each for name, each in named.items() if isinstance(each, Tolerance)}
        return {
            name: stated.get(name, Tolerance.for_dtype(spec.dtype))
            for name, spec in self.outputs.items()
        }

    def tolerances_with(self, atol: Bounds, rtol: Bounds) -> dict[str, Tolerance]:
        """The operator's tolerances, under those that the user gives."""
        listed = {
            m: n for n in self.operator.lists for m in members(self.operator, n, self.outputs)
        }

        def bound(given: Bounds, name: str) -> float | None:
            keys = name, listed.get(name, name), ANY_OUTPUT
            return next((given[key] for key in keys if key in given), None)

        return {
            name: usual.overridden(bound(atol, name), bound(rtol, name))
            for name, usual in self.tolerances.items()
        }

    @cached_property
    def workspace(self) -> TensorSpec:
        """The kernel's own part of the workspace, which follows the system's."""
        return TensorSpec(max(0, self.tiling.workspace - self.soc.system_workspace), DType.uint8)

    @cached_property
    def allocated_bytes(self) -> int:
        """What a run takes beyond its inputs."""
        return sum(spec.nbytes + spec.slack for spec in (*self.outputs.values(), self.workspace))

    @cached_property
    def steering_inputs(self) -> Mapping[str, np.ndarray]:
        if not self.operator.steering_inputs:
            return {}
        made = call_hook(self.operator, "steering_inputs", self.params, gives=Mapping)
        numbers = {
            name: array_of(name, data, self.inputs[name])
            for name, data in made.items()
            if isinstance(data, tuple) and name in self.inputs
        }
        with returned_by(self.operator, "steering_inputs"):
            return {name: as_array(name, data) for name, data in {**made, **numbers}.items()}

    @cached_property
    def extra_arguments(self) -> Mapping[str, Any]:
        op = self.operator
        return call_hook(op, "extra_arguments", self, gives=Mapping) if op.extra_arguments else {}

    @cached_property
    def kernel(self) -> Any:
        kernel = self.operator.kernel
        if isinstance(kernel, KernelByCase):
            kernel = kernel.choose(self)
        elif not hasattr(kernel, "specialise"):
            try:
                kernel = call_hook(self.operator, "kernel", self.soc, self.tiling)
            except EmulatorError as error:
                if isinstance(error.__cause__, TypeError):
                    raise self._not_a_kernel(f"; as a function, {error}") from error
                raise
            if recordings:
                from aicore_emu.coverage.python_kernels import expect_kernels

                expect_kernels(recordings[0], self.operator.kernel, kernel)
        if not hasattr(kernel, "specialise"):
            raise self._not_a_kernel()
        return kernel

    @cached_property
    def direct_program(self) -> Callable[[Mapping[str, np.ndarray], int], None]:
        op = self.operator
        if op.direct is None:
            raise EmulatorError(f"{op.name} has no direct engine; use the emulated engine")
        return call_hook(op, "direct", self)

    def _not_a_kernel(self, cause: str = "") -> Crash:
        return Crash(
            f"the kernel of {self.operator.name} must be marked with @kernel, "
            f"or be a function from a chip and a tiling to one that is{cause}"
        )

    def with_suppressions(self, suppressions: Suppressions) -> Case[P]:
        return dataclasses.replace(self, suppressions=suppressions) if suppressions else self

    def with_tiling(self, tiling: Tiling) -> Case[P]:
        return dataclasses.replace(self, tiling=tiling)

    @classmethod
    def from_strategy(
        cls, op: Operator[P], soc: Chip, params: P, strategy: NamedStrategy
    ) -> Case[P]:
        name, function = strategy
        if recordings:
            from aicore_emu.coverage.python_tilings import counting

            inner = function.operator.strategies if isinstance(function, OtherVersion) else {}
            with counting(recordings[0], next(iter(inner.values()), function), params):
                tiling = call_strategy(name, function, soc, params)
        else:
            tiling = call_strategy(name, function, soc, params)
        if isinstance(function, OtherVersion):
            op, params = function.operator, function.translate(params)
        return cls(operator=op, soc=soc, params=params, tiling=tiling, strategy=name)


def _check_fill(name: str, dtype: DType, number: Any) -> None:
    """NumPy has no type for int4 or hifloat8, so it would store the wrong bits."""
    if dtype not in (DType.int4, DType.hifloat8):
        with np.errstate(over="ignore"):
            array_of(name, [number], TensorSpec(1, dtype))
    elif not (isinstance(number, int | float) and number == 0):
        raise EmulatorError(f"{name} is {dtype}, which can only be filled with 0")


def _is_names(value: object) -> bool:
    is_list = isinstance(value, (Sequence, Set, Mapping)) and not isinstance(value, str)
    return is_list and all(isinstance(name, str) for name in value)  # type: ignore[attr-defined]
