"""From typed Numba IR to LLVM IR: Numba's lowering, with our types handled directly."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Iterator, Mapping, Sequence
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core import ir as nir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.lowering import Lower

from aicore_emu.jit import scalars, words
from aicore_emu.jit.compiler import attributes, jit_types, unwinding
from aicore_emu.jit.compiler.callees import type_of
from aicore_emu.jit.compiler.jit_types import (
    INT,
    TEXT,
    Bound,
    Callee,
    JitType,
    Member,
    Reference,
    Typed,
    Value,
)
from aicore_emu.jit.compiler.session import Compiled, current_session
from aicore_emu.jit.origins import EMULATOR


class Constant:
    """Stands in the IR for a Python object that has a type of ours."""

    def __init__(self, value: Any, kind: types.Type) -> None:
        self.value = value
        self._numba_type_ = kind

    def __iter__(self) -> Iterator[object]:
        # Numba looks through a tuple for literals, and must find none.
        return iter([object()])


class Lowering(Lower):
    """Lowers one function. It is the `Emitter` that callees are given."""

    @property
    def state(self) -> ir.Value:
        return self.fnargs[-1]

    @property
    def python_function(self) -> FunctionType:
        return self.func_ir.func_id.func

    def pre_lower(self) -> None:
        super().pre_lower()
        self.loop_hook = current_session().options.loop_hook
        for attribute in getattr(self.python_function, "attributes", ()):
            self.function.attributes.add(attribute)
        # The loop of an operator, such as `**`, is short, and no line of the kernel.
        is_counted = self.loop_hook and self.python_function.__module__ != scalars.__name__
        loops = compute_cfg_from_blocks(self.blocks).loops() if is_counted else ()
        self.loop_heads = [self.blocks[label] for label in loops]
        self.context.blames_caller = self._blames_caller(self.python_function)

    def pre_block(self, block: nir.Block) -> None:
        super().pre_block(block)
        if self.loop_hook and any(block is head for head in self.loop_heads):
            function, state = self.loop_hook
            self.loc = self.context.location = block.terminator.loc
            type_of(function).emit(self, [Typed(state, self.state)], {})

    def typed(self, variable: nir.Var) -> Typed:
        return Typed(self.typeof(variable.name), self.loadvar(variable.name))

    def cast(self, given: Typed, kind: types.Type) -> Typed:
        if kind == TEXT and isinstance(given.type, types.StringLiteral):
            return self.constant(given.type.literal_value)
        if given.type != kind and isinstance(kind, types.BaseAnonymousTuple):
            return self.assemble(kind, dict(enumerate(self.parts(given))))
        return Typed(kind, self.context.cast(self.builder, given.value, given.type, kind))

    def constant(self, value: Any) -> Typed:
        kind = type_of(value)
        if kind == TEXT:
            return Typed(kind, unwinding.text(self.builder, value))
        if isinstance(kind, Value):
            return self.assemble(kind, {n: self.constant(getattr(value, n)) for n in kind.fields})
        if isinstance(kind, types.BaseAnonymousTuple):
            return self.assemble(kind, dict(enumerate(map(self.constant, value))))
        if isinstance(kind, Callee | types.NoneType):
            return Typed(kind, self.context.get_dummy_value())
        if isinstance(kind, types.Integer):
            return Typed(kind, self.context.get_value_type(kind)(int(value)))
        return Typed(kind, self.context.get_constant_generic(self.builder, kind, value))

    def assemble(self, kind: types.Type, parts: Mapping[Any, Typed]) -> Typed:
        whole = self.context.get_value_type(kind)(ir.Undefined)
        for index, (name, member) in enumerate(_members(kind).items()):
            whole = self.builder.insert_value(whole, self.cast(parts[name], member).value, index)
        return Typed(kind, whole)

    def parts(self, whole: Typed) -> list[Typed]:
        members = enumerate(_members(whole.type).values())
        return [Typed(kind, self.builder.extract_value(whole.value, i)) for i, kind in members]

    def flatten(self, given: Typed) -> list[ir.Value]:
        if isinstance(given.type, Value | types.BaseTuple):
            return [word for part in self.parts(given) for word in self.flatten(part)]
        if isinstance(given.type, types.Float):
            return [self.builder.bitcast(self.cast(given, types.float64).value, INT)]
        if jit_types.plain(given.type) == TEXT:
            return [self.builder.ptrtoint(self.cast(given, TEXT).value, INT)]
        return [self.cast(given, types.int64).value]

    def write_words(self, address: ir.Value, flat: Sequence[ir.Value]) -> None:
        for index, word in enumerate(flat):
            self.builder.store(word, self._pointer(address, INT(index * words.WORD), INT))

    def read_words(self, kind: types.Type, address: ir.Value) -> Typed:
        offsets = iter(range(0, 1 << 32, words.WORD))

        def read(kind: types.Type) -> Typed:
            if isinstance(kind, Value | types.BaseTuple):
                return self.assemble(kind, {n: read(part) for n, part in _members(kind).items()})
            stored = types.int64 if kind == types.boolean else kind
            place = self._pointer(address, INT(next(offsets)), self.context.get_value_type(stored))
            return self.cast(Typed(stored, self.builder.load(place)), kind)

        return read(kind)

    def call(self, compiled: Compiled, args: Sequence[Typed]) -> Typed:
        self.library.add_linking_library(compiled.library)
        wanted = compiled.signature.args
        values = [self.cast(arg, kind).value for arg, kind in zip(args, wanted[:-1], strict=True)]
        status, result = self.context.call_internal_no_propagate(
            self.builder, compiled.descriptor, compiled.signature, [*values, self.state]
        )
        with cgutils.if_unlikely(self.builder, status.is_error):
            blames_us = self._blames_caller(compiled.function) and not self.context.blames_caller
            if self.loop_hook and blames_us:
                self.store_site(Typed(self.loop_hook.state, self.state))
            self.call_conv.return_status_propagate(self.builder, status)
        return Typed(compiled.result, result)

    def _blames_caller(self, function: FunctionType) -> bool:
        """An error in the emulator's own helpers is reported at the kernel's line."""
        return self.loop_hook is not None and function.__code__.co_filename.startswith(EMULATOR)

    def store_site(self, owner: Typed) -> None:
        (site,) = self.flatten(self.constant(f"{self.loc.filename}:{self.loc.line}"))
        self.set_attribute(owner, "site", Typed(types.int64, site))

    def call_native(self, address: ir.Value, state: ir.Value) -> None:
        function = self.builder.inttoptr(address, unwinding.ENTRY.as_pointer())
        reason = self.builder.call(function, [state])
        with cgutils.if_unlikely(self.builder, cgutils.is_not_null(self.builder, reason)):
            self.call_conv.unwind(self.builder, reason)

    def attribute(self, owner: Typed, name: str) -> Typed:
        kind = attributes.attribute_type(owner.type, name)
        if isinstance(owner.type, Value) and name in owner.type.fields:
            index = list(owner.type.fields).index(name)
            return Typed(kind, self.builder.extract_value(owner.value, index))
        if isinstance(owner.type, Reference) and name in jit_types.c_fields(owner.type.cls):
            return self._load(kind, owner.value, INT(getattr(owner.type.cls, name).offset))
        if isinstance(kind, Bound) or (isinstance(owner.type, Member) and name == "value"):
            return Typed(kind, owner.value)
        attribute = jit_types.class_attribute(owner.type, name)
        if isinstance(attribute, property):
            return attributes.method(attribute.fget).emit(self, [owner], {})
        return self.constant(attribute)

    def set_attribute(self, owner: Typed, name: str, value: Typed) -> None:
        kind = attributes.attribute_type(owner.type, name)
        self._store(self.cast(value, kind), owner.value, INT(getattr(owner.type.cls, name).offset))

    def _pointer(self, base: ir.Value, offset: ir.Value, to: ir.Type) -> ir.Value:
        return self.builder.bitcast(
            self.builder.gep(base, [offset], inbounds=True), to.as_pointer()
        )

    def _load(self, kind: types.Type, base: ir.Value, offset: ir.Value) -> Typed:
        if isinstance(kind, Reference):
            return Typed(kind, self.builder.gep(base, [offset], inbounds=True))
        place = self._pointer(base, offset, self.context.get_data_type(kind))
        return Typed(kind, self.context.unpack_value(self.builder, kind, place))

    def _store(self, value: Typed, base: ir.Value, offset: ir.Value) -> None:
        if isinstance(value.type, Reference):
            size = INT(ctypes.sizeof(value.type.cls))
            cgutils.raw_memmove(
                self.builder, self.builder.gep(base, [offset]), value.value, size, 1
            )
        else:
            place = self._pointer(base, offset, self.context.get_data_type(value.type))
            self.context.pack_value(self.builder, value.type, value.value, place)

    def _element(self, array: Typed, index: Typed) -> tuple[types.Type, ir.Value]:
        element = array.type.cls._type_
        offset = self.builder.mul(self.cast(index, types.int64).value, INT(ctypes.sizeof(element)))
        return jit_types.of_c_type(element), offset

    def _item(self, owner: Typed, index: Typed) -> Typed:
        if isinstance(owner.type, Reference):
            kind, offset = self._element(owner, index)
            return self._load(kind, owner.value, offset)
        indices = [index]
        if isinstance(index.type, types.SliceType):
            span = self.context.make_helper(self.builder, index.type, index.value)
            indices = [Typed(types.int64, span.start), Typed(types.int64, span.stop)]
        return attributes.item_method(owner.type, index.type).emit(self, [owner, *indices], {})

    def _call(self, expr: nir.Expr) -> Typed | None:
        callee = self.typeof(expr.func.name)
        if isinstance(callee, Callee):
            args = [self.typed(arg) for arg in expr.args]
            args += self.parts(self.typed(expr.vararg)) if expr.vararg else []
            if isinstance(callee, Bound):
                args.insert(0, Typed(callee.receiver, self.loadvar(expr.func.name)))
                callee = callee.method
            return callee.emit(self, args, {name: self.typed(arg) for name, arg in expr.kws})
        special = attributes.SPECIAL.get(getattr(callee, "typing_key", None))
        if special and expr.args and self._is_ours(expr.args[0]):
            owner = self.typed(expr.args[0])
            return attributes.special(owner.type, special).emit(self, [owner], {})
        return None

    def _is_ours(self, variable: nir.Var) -> bool:
        return isinstance(self.typeof(variable.name), JitType)

    def _expression(self, expr: nir.Expr) -> Typed | None:
        if expr.op == "call":
            return self._call(expr)
        if expr.op == "getattr" and isinstance(self.typeof(expr.value.name), JitType | Member):
            return self.attribute(self.typed(expr.value), expr.attr)
        if expr.op in ("getitem", "static_getitem") and self._is_ours(expr.value):
            return self._item(self.typed(expr.value), self.typed(_index(expr)))
        if expr.op == "unary" and expr.fn is operator.not_ and self._is_ours(expr.value):
            owner = self.typed(expr.value)
            truth = attributes.special(owner.type, "__bool__").emit(self, [owner], {})
            return Typed(types.boolean, self.builder.not_(truth.value))
        return None

    def lower_assign(self, kind: types.Type, inst: nir.Assign) -> ir.Value:
        value, ours = inst.value, None
        if isinstance(value, nir.Expr):
            ours = self._expression(value)
        elif isinstance(value, nir.Global) and isinstance(value.value, Constant):
            ours = self.constant(value.value.value)
        return super().lower_assign(kind, inst) if ours is None else self.cast(ours, kind).value

    def lower_inst(self, inst: nir.Inst) -> Any:
        self.context.location = inst.loc
        if isinstance(inst, nir.Return) and not isinstance(self.fndesc.restype, types.Optional):
            kind = self.fndesc.restype
            value = self.cast(self.typed(inst.value), kind).value
            returned = self.context.get_return_value(self.builder, kind, value)
            return self.call_conv.return_value(self.builder, returned)
        if isinstance(inst, nir.SetAttr) and self._is_ours(inst.target):
            return self.set_attribute(self.typed(inst.target), inst.attr, self.typed(inst.value))
        if isinstance(inst, nir.SetItem | nir.StaticSetItem) and self._is_ours(inst.target):
            array = self.typed(inst.target)
            kind, offset = self._element(array, self.typed(_index(inst)))
            return self._store(self.cast(self.typed(inst.value), kind), array.value, offset)
        return super().lower_inst(inst)


def _index(access: Any) -> nir.Var:
    return access.index if isinstance(access.index, nir.Var) else access.index_var


def _members(kind: types.Type) -> dict[Any, types.Type]:
    return kind.fields if isinstance(kind, Value) else dict(enumerate(kind))
