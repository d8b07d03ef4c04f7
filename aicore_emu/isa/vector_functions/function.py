"""From the arithmetic of one element to an instruction."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError, FaultKind
from aicore_emu.files.python import describe_error
from aicore_emu.isa.common import rules
from aicore_emu.isa.vector_functions.folds import COMBINE, Reduction
from aicore_emu.isa.vector_functions.jobs import Job, Slot, traces_alike, trial_trace
from aicore_emu.isa.vector_functions.loops import loop_of
from aicore_emu.isa.vector_functions.propagation import propagation_of
from aicore_emu.isa.vector_functions.registers import LANES, Arithmetic
from aicore_emu.isa.vector_functions.tiles import Argument, Extent, Given, Per, touch_tiles
from aicore_emu.jit.fingerprint import Fingerprint, Watched
from aicore_emu.machine.forms import (
    Call,
    Cost,
    Form,
    Refusal,
    Source,
    Variant,
    not_emulated,
    not_on_chip,
)
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

MAX_OPERANDS = 10
_PLAIN, _SLOW_CASTS, _DIVISIONS, _STORES, _PER_LINE, _GOES_DOWN, _RESULTS, _OPERANDS = range(8)
"""A variant's constants, which start with its `Work`."""
_uses: Counter[str] = Counter()


def vector_map(arithmetic: Arithmetic, results: int = 1) -> Instruction[None]:
    """`f(*results, *sources, rows, columns)` stores `arithmetic(*sources)` for every element."""
    if not isinstance(results, int) or results < 1:
        raise EmulatorError(f"results must be a whole number of 1 or more, not {results!r}")
    return VectorFunction(arithmetic, results, ())


def vector_reduce(arithmetic: Arithmetic, *reductions: Reduction) -> Instruction[None]:
    """`f(*results, *sources, rows, columns, merge=False)` reduces `arithmetic(*sources)`.

    There is a result, and a returned value, for each reduction. Results are float32, per row, per
    column or per tile. With `merge`, what they hold already takes part.
    """
    if not reductions or any(reduction not in tuple(COMBINE) for reduction in reductions):
        raise EmulatorError(f"give reductions from {', '.join(COMBINE)}, not {list(reductions)}")
    return VectorFunction(arithmetic, len(reductions), reductions)


class VectorFunction(Instruction[None]):
    """Its form is made on first use, and again whenever the arithmetic has come to mean something
    else. A form's id is all that a compiled kernel, or the table of variants, knows of it."""

    def __init__(self, arithmetic: Arithmetic, results: int, reductions: tuple[str, ...]) -> None:
        if not inspect.isfunction(arithmetic):
            raise EmulatorError(f"a vector function is made from a function, not {arithmetic!r}")
        name, summary = arithmetic.__name__, arithmetic.__doc__ or ""
        super().__init__(name, "asc_vf_call", summary)
        self.identity = ""
        self.arithmetic, self.results, self.reductions = arithmetic, results, reductions
        self.operands = _operand_names(arithmetic, results)
        self._fingerprint: Fingerprint | None = None
        self._jobs: list[Job] = []

    def _is_current(self) -> bool:
        """Arithmetic may be any Python. What a fingerprint may miss, a new trace shows."""
        known = self._fingerprint
        if known is None or not known.is_current():
            return False
        return known.is_complete or all(map(traces_alike, self._jobs))

    def _refresh(self) -> str:
        """Returns the identity."""
        if self._is_current():
            return self.identity
        self._fingerprint = Fingerprint((self.arithmetic, self.results, self.reductions))
        self._jobs = []
        # Two functions that are alike now may part later, so they never share an id.
        _uses[self._fingerprint.digest] += 1
        self.identity = f"{self._fingerprint.digest} {_uses[self._fingerprint.digest]}"
        cls = _form(self.operands, bool(self.reductions))
        self.forms = (Form(self.name, cls, self._decode, None, self.identity),)
        self._chosen.clear()
        return self.identity

    def __fingerprint__(self) -> Any:
        self._refresh()
        return super().__fingerprint__(), Watched(self._refresh)

    def choose(self, args: Sequence[type], kwargs: Mapping[str, type]) -> tuple[Form, list[Source]]:
        self._refresh()
        return super().choose(args, kwargs)

    def _decode(self, call: Call) -> Variant:
        if call.family != Family.A950:
            raise not_on_chip(call, f"run the vector function {call.name}; only 950 chips can")
        if rules.lacks_vector_unit(call):
            return Variant(ignored=True)
        slots = _slots(call, self.operands)
        results = tuple(slot for slot in slots[: self.results] if slot)
        merge = bool(self.reductions) and call.op.merge
        job = Job(self.arithmetic, results, tuple(slots[self.results :]), merge, call.saturate)
        _check_shapes(job, bool(self.reductions))
        try:
            job, work = trial_trace(job, self.results, self.reductions)
        except Exception as error:
            problem = describe_error(error, self.arithmetic.__code__.co_filename)
            raise _mistake(f"the arithmetic of {call.name} failed: {problem}") from error
        if not traces_alike(job):
            message = f"the arithmetic of {call.name} does something else each time that it runs"
            raise _mistake(message, "pass what changes as an operand")
        self._jobs.append(job)
        return Variant(
            PipeID.PIPE_V,
            loop_of(job, len(slots)),
            Cost.VECTOR_FUNCTION,
            constants=(*work, job.goes_down, self.results, len(slots)),
            propagation=propagation_of(job, len(slots)),
            overlap=Overlap.IN_PLAN,
        )


def _operand_names(arithmetic: Arithmetic, results: int) -> list[str]:
    parameters = inspect.signature(arithmetic).parameters
    what = f"the vector function {arithmetic.__name__}"
    if results + len(parameters) > MAX_OPERANDS:
        raise EmulatorError(f"{what} has more than {MAX_OPERANDS} results and sources")
    if any(parameter.kind > parameter.POSITIONAL_OR_KEYWORD for parameter in parameters.values()):
        raise EmulatorError(f"the parameters of {what} must be plain positional ones")
    names = ["dst"] if results == 1 else [f"dst{index}" for index in range(results)]
    if taken := parameters.keys() & {*names, "rows", "columns", "merge", "plan"}:
        raise EmulatorError(f"{what} cannot have a parameter named {min(taken)}")
    return [*names, *parameters]


def _form(operands: Sequence[str], reduces: bool) -> type:
    fields: list[Any] = [(name, Argument) for name in operands]
    fields += [("rows", Extent), ("columns", Extent)]
    namespace = {"__module__": __name__, "plan": _plan, "merge": False}
    if reduces:
        fields.append(("merge", bool, False))
    return dataclasses.make_dataclass("Operands", fields, frozen=True, namespace=namespace)


def _plan(op: Any, core: Core) -> None:
    _plan_tile(core, op.rows, op.columns, op.merge)


def _plan_tile(core: Core, rows: int, columns: int, merge: bool) -> None:
    strips = (columns + LANES - 1) // LANES
    core.iteration.repeats = rows * strips
    work = core.figures.vector_function
    work.plain, work.slow_casts = constant(core, _PLAIN), constant(core, _SLOW_CASTS)
    work.divisions, work.stores = constant(core, _DIVISIONS), constant(core, _STORES)
    work.per_line = constant(core, _PER_LINE)
    work.lines = strips if constant(core, _GOES_DOWN) else rows
    if rows and columns:
        touch_tiles(core, constant(core, _RESULTS), constant(core, _OPERANDS), rows, columns, merge)


def _mistake(message: str, repair: str | None = None) -> Refusal:
    return Refusal(FaultKind.KERNEL_ERROR, message, repair)


def _slots(call: Call, operands: Sequence[str]) -> list[Slot | None]:
    slots: list[Slot | None] = []
    accesses = 0
    for place, name in enumerate(operands):
        argument: Argument = getattr(call.op, name)
        if argument.given != Given.TENSOR:
            is_number = argument.given == Given.NUMBER
            slots.append(Slot(place, None, Per.TILE, DType.float32) if is_number else None)
            continue
        rules.require_ub(call, name, argument.tensor)
        dtype = argument.tensor.dtype
        if dtype.bits > 16 and not dtype.is_float:
            raise not_emulated(f"a vector function on {dtype}", "cast it to float32 first")
        slots.append(Slot(place, accesses, argument.per, dtype))
        accesses += 1
    return slots


def _check_shapes(job: Job, reduces: bool) -> None:
    if not job.results or any(slot.access is None for slot in job.results):
        raise _mistake("a vector function needs a tensor for its result")
    kinds = {slot.per for slot in job.results}
    if not reduces:
        if kinds != {Per.ELEMENT}:
            raise _mistake("the results of a map are per element", "to reduce, use vector_reduce")
    elif len(kinds) > 1 or Per.ELEMENT in kinds:
        message = "the results of a reduction are all per row, all per column or all per tile"
        raise _mistake(message, "pass Tile(tensor, Per.ROW), for example")
    elif all(slot.per != Per.ELEMENT for slot in job.given):
        raise _mistake("a reduction needs a source that is per element")
    elif any(slot.dtype != DType.float32 for slot in job.results):
        raise not_emulated("a vector function that reduces to a dtype other than float32")
