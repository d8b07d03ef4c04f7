"""For coverage: a counter in each block of a kernel's own code, and on each way of a condition."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

from llvmlite import ir
from numba.core import ir as nir
from numba.core import types

from aicore_emu.jit.compiler import rewrites
from aicore_emu.jit.compiler.jit_types import INT, Callee, Emitter, Typed, with_data_model

PLACES: dict[str, str] = {}
"""What each symbol counts: `FILE:LINE,LINE... NUMBER`, or for a way `FILE:LINE NUMBER TRUTH`."""


def add_counters(function: nir.FunctionIR, file: str) -> None:
    conditions, blocks = Counter[int](), Counter[str]()
    for _, block in sorted(function.blocks.items()):
        lines = sorted({inst.loc.line for inst in block.body if inst.loc.filename == file} - {None})
        *body, last = block.body
        if lines:
            place = f"{file}:{','.join(map(str, lines))}"
            body[:0] = _call(block, _Count((f"{place} {blocks[place]}",)), [], block.body[0].loc)
            blocks[place] += 1
        if isinstance(last, nir.Branch) and last.loc.line in lines:
            condition = f"{file}:{last.loc.line} {conditions[last.loc.line]}"
            conditions[last.loc.line] += 1
            ways = _Count((f"{condition} 0", f"{condition} 1"))
            body += _call(block, ways, [last.cond], last.loc)
        block.body = [*body, last]


def _call(block: nir.Block, count: Callee, args: list[nir.Var], where: nir.Loc) -> list[nir.Assign]:
    load_callee, call = rewrites.call(block, count, args, where)
    return [load_callee, nir.Assign(call, block.scope.make_temp(where), where)]


@with_data_model
class _Count(Callee):
    """Adds one to the counter of its place, or of the one of two that its argument picks."""

    def __init__(self, places: tuple[str, ...]) -> None:
        self.places = places
        super().__init__("count", places)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        return types.none

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        counter, *if_true = (_counter(out.builder.module, place) for place in self.places)
        if if_true:
            counter = out.builder.select(out.cast(args[0], types.boolean).value, *if_true, counter)
        out.builder.atomic_rmw("add", counter, INT(1), "monotonic")
        return out.constant(None)


def _counter(module: ir.Module, place: str) -> ir.GlobalVariable:
    digest = hashlib.blake2b(place.encode(errors="surrogateescape"), digest_size=16)
    PLACES[name := f"counter.{digest.hexdigest()}"] = place
    return module.globals.get(name) or ir.GlobalVariable(module, INT, name)
