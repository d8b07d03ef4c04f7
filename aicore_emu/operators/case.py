"""A case: an operator with its chip, parameters and tiling all settled."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

import numpy as np

from aicore_emu import chips
from aicore_emu.chips import Chip, SocLike
from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, EmulatorError, Fault
from aicore_emu.operators.declarations import check_key, check_operators_struct
from aicore_emu.operators.definition import Operator, P, Tolerance, tolerance_by_output
from aicore_emu.operators.hooks import call_hook, call_strategy, returned_by
from aicore_emu.operators.params import make_params
from aicore_emu.operators.registry import OperatorLike, Strategy, find_operator, find_strategy
from aicore_emu.tensors import TensorSpec, as_array
from aicore_emu.tiling import Tiling


@dataclass(frozen=True, kw_only=True, eq=False)
class Case(Generic[P]):
    operator: Operator[P]
    soc: Chip
    params: P
    tiling: Tiling
    strategy: str | None = None
    """The strategy's name, or None for a tiling that was handed in."""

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
        for name in specs.keys() - {*op.inputs, *op.outputs}:
            raise Crash(f"{op.name} has a tensor {name} that is no input and no output")
        if specs.keys().isdisjoint(op.outputs):
            raise Crash(f"tensors of {op.name} lacks the output {op.outputs[0]}")
        return {name: specs[name] for name in names if name in specs}

    @cached_property
    def tiling_faults(self) -> tuple[Fault, ...]:
        """Where the tiling breaks what the operator declares. That needs no kernel."""
        faults = check_operators_struct(self.operator, self.soc, self.tiling)
        return tuple(faults or check_key(self.tiling, self.tiling.tiling_key))

    @cached_property
    def tolerances(self) -> Mapping[str, Tolerance]:
        op = self.operator
        given = call_hook(op, "tolerance", self) if callable(op.tolerance) else op.tolerance
        with returned_by(op, "tolerance"):
            return tolerance_by_output(given, op.outputs)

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
        with returned_by(self.operator, "steering_inputs"):
            return {name: as_array(name, data) for name, data in made.items()}

    @cached_property
    def extra_arguments(self) -> Mapping[str, Any]:
        op = self.operator
        return call_hook(op, "extra_arguments", self, gives=Mapping) if op.extra_arguments else {}

    @cached_property
    def kernel(self) -> Any:
        kernel = self.operator.kernel
        if not hasattr(kernel, "parameters"):
            try:
                kernel = call_hook(self.operator, "kernel", self.soc, self.tiling)
            except EmulatorError as error:
                if isinstance(error.__cause__, TypeError):
                    raise self._not_a_kernel(f"; as a function, {error}") from error
                raise
        if not hasattr(kernel, "parameters"):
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

    def with_tiling(self, tiling: Tiling) -> "Case[P]":
        return dataclasses.replace(self, tiling=tiling)


def choose_soc(op: Operator[P], params: P, soc: SocLike | None, **overrides: int | None) -> Chip:
    """The chip asked for, or else the default, or else one that can serve these parameters."""
    if soc is None and op.default_soc and (name := call_hook(op, "default_soc", params)):
        picked = chips.soc(name)
        note = f"picked {picked.name}, since {chips.DEFAULT_SOC} lacks these options"
        soc = dataclasses.replace(picked, note=note)
    return chips.soc(soc, **overrides)


def make_case(
    op: Operator[P],
    soc: Chip,
    params: P,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
) -> Case[P]:
    """Settle the tiling: the one handed in, or else the strategy's."""
    if tiling is not None:
        if not isinstance(tiling, Tiling):
            raise EmulatorError(f"tiling must be a Tiling, not {type(tiling).__name__}")
        return Case(operator=op, soc=soc, params=params, tiling=tiling)
    if strategy is None and op.default_strategy:
        strategy = call_hook(op, "default_strategy", soc, params)
    if strategy is None:
        strategy = next(iter(op.strategies))
    name, function = find_strategy(op, strategy)
    made = call_strategy(name, function, soc, params)
    return Case(operator=op, soc=soc, params=params, tiling=made, strategy=name)


def request_case(
    op: OperatorLike,
    given: Mapping[str, Any],
    soc: SocLike | None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    inputs: Mapping[str, TensorSpec] | None = None,
) -> Case[Any]:
    """`make_case`, from names and values as a user gives them."""
    operator = find_operator(op)
    params = make_params(operator, given, inputs or {})
    return make_case(operator, choose_soc(operator, params, soc), params, strategy, tiling)
