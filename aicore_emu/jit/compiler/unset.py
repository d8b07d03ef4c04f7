"""Makes reading an unassigned variable an error, as in Python. Numba would read any value."""

from collections.abc import Iterator, Mapping, Sequence

from numba.core import cgutils, types
from numba.core import ir as nir
from numba.core.analysis import compute_cfg_from_blocks

from aicore_emu.jit.compiler import rewrites
from aicore_emu.jit.compiler.jit_types import Callee, Emitter, Typed, with_data_model

_MESSAGE = "cannot access local variable {!r} where it is not associated with a value"


def guard_reads(function: nir.FunctionIR) -> None:
    """A variable that some path leaves unset gets a flag, tested where it may be unset."""
    unsafe = _unsafe_reads(function)
    first = function.blocks[min(function.blocks)]
    names = sorted({name for names in unsafe.values() for name in names})
    flags = {name: first.scope.redefine(f"$is_set_{name}", first.loc) for name in names}
    for block in function.blocks.values():
        body = [_set(flag, False, first.loc) for flag in flags.values() if block is first]
        for inst in block.body:
            for name in unsafe.get(id(inst), ()):
                require = _RequireSet(name.partition(".")[0])
                load_callee, call = rewrites.call(block, require, [flags[name]], inst.loc)
                body += load_callee, nir.Assign(call, block.scope.make_temp(inst.loc), inst.loc)
            if not isinstance(inst, nir.Del):
                body.append(inst)
            if (written := _written_name(inst)) and written in flags:
                body.append(_set(flags[written], not isinstance(inst, nir.Del), inst.loc))
        block.body = body


def has_deletions(function: nir.FunctionIR) -> bool:
    return any(isinstance(i, nir.Del) for block in function.blocks.values() for i in block.body)


def _set(flag: nir.Var, value: bool, where: nir.Loc) -> nir.Assign:
    return nir.Assign(nir.Const(value, where, use_literal_type=False), flag, where)


def _written_name(inst: nir.Stmt) -> str | None:
    if isinstance(inst, nir.Del):
        return str(inst.value)
    return inst.target.name if isinstance(inst, nir.Assign) else None


def _read_names(inst: nir.Stmt) -> list[str]:
    if isinstance(inst, nir.Del):
        return [inst.value]
    source = inst.value if isinstance(inst, nir.Assign) else inst
    if isinstance(source, nir.Var):
        return [source.name]
    return [v.name for v in source.list_vars()] if isinstance(source, nir.Inst) else []


def _unsafe_reads(function: nir.FunctionIR) -> dict[int, list[str]]:
    """The variables that each statement may read while they are unset, by the statement's id."""
    graph, blocks = compute_cfg_from_blocks(function.blocks), function.blocks
    variables = {inst.target.name for inst in rewrites.assignments(function)}
    unset_before: dict[int, set[str]] = {label: set() for label in blocks}
    unset_before[min(blocks)] = {name for name in variables if not name.startswith("$")}
    unsafe: dict[int, list[str]] = {}
    for label in (pending := list(blocks)):  # a worklist, which grows in the loop
        unset = set(unset_before[label])
        unsafe.update(_scan_block(blocks[label], unset))
        for successor, _ in graph.successors(label):
            if not unset <= unset_before[successor]:
                unset_before[successor] |= unset
                pending.append(successor)
    return unsafe


def _scan_block(block: nir.Block, unset: set[str]) -> Iterator[tuple[int, list[str]]]:
    """Yields the block's unsafe reads, and leaves `unset` as it is at the block's end."""
    for inst in block.body:
        if names := [name for name in _read_names(inst) if name in unset]:
            yield id(inst), names
        if name := _written_name(inst):
            (unset.add if isinstance(inst, nir.Del) else unset.discard)(name)


@with_data_model
class _RequireSet(Callee):
    def __init__(self, variable: str) -> None:
        self.variable = variable
        super().__init__(f"require {variable}", variable)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        return types.none

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        message = _MESSAGE.format(self.variable)
        with cgutils.if_unlikely(out.builder, out.builder.not_(args[0].value)):
            out.call_conv.return_user_exc(out.builder, UnboundLocalError, (message,))
        return out.constant(None)
