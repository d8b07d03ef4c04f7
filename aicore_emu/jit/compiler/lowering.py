"""From typed Numba IR to LLVM IR: Numba's lowering, with our types handled directly."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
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
    STRING,
    BoundMethod,
    Callee,
    IntEnumType,
    JitType,
    Reference,
    Typed,
    ValueType,
)
from aicore_emu.jit.compiler.session import Compiled, current_session
from aicore_emu.jit.origins import EMULATOR


class Constant:
    """Stands in the IR for a Python object that has a `JitType`."""

    def __init__(self, value: Any, numba_type: types.Type) -> None:
        self.value = value
        self._numba_type_ = numba_type

    def __iter__(self) -> Iterator[object]:
        # Numba looks through a tuple for literals, and must find none.
        return iter([object()])


class Lowering(Lower):
    """Lowers one function. It is the `Emitter` that callees are given."""

    @property
    def state(self) -> ir.Value:
        return self.fnargs[-1]

    @property
    def python_function(self) -> Callable[..., Any]:
        return self.func_ir.func_id.func

    def pre_lower(self) -> None:
        super().pre_lower()
        self.loop_hook = current_session().options.loop_hook
        for attribute in getattr(self.python_function, "attributes", ()):
            self.function.attributes.add(attribute)
        # The hook skips loops inside operators such as `**`: they are short, and not the user's.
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

    def cast(self, given: Typed, numba_type: types.Type) -> Typed:
        if numba_type == STRING and isinstance(given.type, types.StringLiteral):
            return self.constant(given.type.literal_value)
        if given.type != numba_type and isinstance(numba_type, types.BaseAnonymousTuple):
            return self.assemble(numba_type, dict(enumerate(self.parts(given))))
        return Typed(
            numba_type, self.context.cast(self.builder, given.value, given.type, numba_type)
        )

    def constant(self, value: Any) -> Typed:
        numba_type = type_of(value)
        if numba_type == STRING:
            return Typed(numba_type, unwinding.string_constant(self.builder, value))
        if isinstance(numba_type, ValueType):
            return self.assemble(
                numba_type, {n: self.constant(getattr(value, n)) for n in numba_type.fields}
            )
        if isinstance(numba_type, types.BaseAnonymousTuple):
            return self.assemble(numba_type, dict(enumerate(map(self.constant, value))))
        if isinstance(numba_type, Callee | types.NoneType):
            return Typed(numba_type, self.context.get_dummy_value())
        if isinstance(numba_type, types.Integer):
            return Typed(numba_type, self.context.get_value_type(numba_type)(int(value)))
        return Typed(numba_type, self.context.get_constant_generic(self.builder, numba_type, value))

    def assemble(self, numba_type: types.Type, parts: Mapping[Any, Typed]) -> Typed:
        aggregate = self.context.get_value_type(numba_type)(ir.Undefined)
        for index, (name, member) in enumerate(_members(numba_type).items()):
            aggregate = self.builder.insert_value(
                aggregate, self.cast(parts[name], member).value, index
            )
        return Typed(numba_type, aggregate)

    def parts(self, aggregate: Typed) -> list[Typed]:
        members = enumerate(_members(aggregate.type).values())
        return [
            Typed(numba_type, self.builder.extract_value(aggregate.value, i))
            for i, numba_type in members
        ]

    def flatten(self, given: Typed) -> list[ir.Value]:
        if isinstance(given.type, ValueType | types.BaseTuple):
            return [word for part in self.parts(given) for word in self.flatten(part)]
        if isinstance(given.type, types.Float):
            return [self.builder.bitcast(self.cast(given, types.float64).value, INT)]
        if jit_types.without_literals(given.type) == STRING:
            return [self.builder.ptrtoint(self.cast(given, STRING).value, INT)]
        return [self.cast(given, types.int64).value]

    def write_words(self, address: ir.Value, flat: Sequence[ir.Value]) -> None:
        for index, word in enumerate(flat):
            self.builder.store(word, self._pointer(address, INT(index * words.WORD), INT))

    def read_words(self, numba_type: types.Type, address: ir.Value) -> Typed:
        offsets = count(0, words.WORD)

        def read(numba_type: types.Type) -> Typed:
            if isinstance(numba_type, ValueType | types.BaseTuple):
                return self.assemble(
                    numba_type, {n: read(part) for n, part in _members(numba_type).items()}
                )
            stored = types.int64 if numba_type == types.boolean else numba_type
            place = self._pointer(address, INT(next(offsets)), self.context.get_value_type(stored))
            return self.cast(Typed(stored, self.builder.load(place)), numba_type)

        return read(numba_type)

    def call(self, compiled: Compiled, args: Sequence[Typed]) -> Typed:
        self.library.add_linking_library(compiled.library)
        wanted = compiled.signature.args
        values = [
            self.cast(arg, numba_type).value
            for arg, numba_type in zip(args, wanted[:-1], strict=True)
        ]
        status, result = self.context.call_internal_no_propagate(
            self.builder, compiled.descriptor, compiled.signature, [*values, self.state]
        )
        with cgutils.if_unlikely(self.builder, status.is_error):
            reports_here = self._blames_caller(compiled.function) and not self.context.blames_caller
            if self.loop_hook and reports_here:
                self.store_site(Typed(self.loop_hook.state, self.state))
            self.call_conv.return_status_propagate(self.builder, status)
        return Typed(compiled.result, result)

    def _blames_caller(self, function: Callable[..., Any]) -> bool:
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
        numba_type = attributes.attribute_type(owner.type, name)
        if isinstance(owner.type, ValueType) and name in owner.type.fields:
            index = list(owner.type.fields).index(name)
            return Typed(numba_type, self.builder.extract_value(owner.value, index))
        if isinstance(owner.type, Reference) and name in jit_types.c_fields(owner.type.cls):
            return self._load(numba_type, owner.value, INT(getattr(owner.type.cls, name).offset))
        if isinstance(numba_type, BoundMethod) or (
            isinstance(owner.type, IntEnumType) and name == "value"
        ):
            return Typed(numba_type, owner.value)
        attribute = jit_types.class_attribute(owner.type, name)
        if isinstance(attribute, property):
            return attributes.method(attribute.fget).emit(self, [owner], {})
        return self.constant(attribute)

    def set_attribute(self, owner: Typed, name: str, value: Typed) -> None:
        numba_type = attributes.attribute_type(owner.type, name)
        self._store(
            self.cast(value, numba_type), owner.value, INT(getattr(owner.type.cls, name).offset)
        )

    def _pointer(self, base: ir.Value, offset: ir.Value, to: ir.Type) -> ir.Value:
        return self.builder.bitcast(
            self.builder.gep(base, [offset], inbounds=True), to.as_pointer()
        )

    def _load(self, numba_type: types.Type, base: ir.Value, offset: ir.Value) -> Typed:
        if isinstance(numba_type, Reference):
            return Typed(numba_type, self.builder.gep(base, [offset], inbounds=True))
        place = self._pointer(base, offset, self.context.get_data_type(numba_type))
        return Typed(numba_type, self.context.unpack_value(self.builder, numba_type, place))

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
            numba_type, offset = self._element(owner, index)
            return self._load(numba_type, owner.value, offset)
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
            if isinstance(callee, BoundMethod):
                args.insert(0, Typed(callee.receiver, self.loadvar(expr.func.name)))
                callee = callee.method
            return callee.emit(self, args, {name: self.typed(arg) for name, arg in expr.kws})
        special = attributes.SPECIAL_METHODS.get(getattr(callee, "typing_key", None))
        if special and expr.args and self._has_jit_type(expr.args[0]):
            owner = self.typed(expr.args[0])
            return attributes.special_method(owner.type, special).emit(self, [owner], {})
        return None

    def _has_jit_type(self, variable: nir.Var) -> bool:
        return isinstance(self.typeof(variable.name), JitType)

    def _expression(self, expr: nir.Expr) -> Typed | None:
        if expr.op == "call":
            return self._call(expr)
        if expr.op == "getattr" and isinstance(self.typeof(expr.value.name), JitType | IntEnumType):
            return self.attribute(self.typed(expr.value), expr.attr)
        if expr.op in ("getitem", "static_getitem") and self._has_jit_type(expr.value):
            return self._item(self.typed(expr.value), self.typed(_index(expr)))
        if expr.op == "unary" and expr.fn is operator.not_ and self._has_jit_type(expr.value):
            owner = self.typed(expr.value)
            truth = attributes.special_method(owner.type, "__bool__").emit(self, [owner], {})
            return Typed(types.boolean, self.builder.not_(truth.value))
        return None

    def lower_assign(self, numba_type: types.Type, inst: nir.Assign) -> ir.Value:
        value, lowered = inst.value, None
        if isinstance(value, nir.Expr):
            lowered = self._expression(value)
        elif isinstance(value, nir.Global) and isinstance(value.value, Constant):
            lowered = self.constant(value.value.value)
        return (
            super().lower_assign(numba_type, inst)
            if lowered is None
            else self.cast(lowered, numba_type).value
        )

    def lower_inst(self, inst: nir.Inst) -> Any:
        self.context.location = inst.loc
        if isinstance(inst, nir.Return) and not isinstance(self.fndesc.restype, types.Optional):
            numba_type = self.fndesc.restype
            value = self.cast(self.typed(inst.value), numba_type).value
            returned = self.context.get_return_value(self.builder, numba_type, value)
            return self.call_conv.return_value(self.builder, returned)
        if isinstance(inst, nir.SetAttr) and self._has_jit_type(inst.target):
            return self.set_attribute(self.typed(inst.target), inst.attr, self.typed(inst.value))
        if isinstance(inst, nir.SetItem | nir.StaticSetItem) and self._has_jit_type(inst.target):
            array = self.typed(inst.target)
            numba_type, offset = self._element(array, self.typed(_index(inst)))
            return self._store(self.cast(self.typed(inst.value), numba_type), array.value, offset)
        return super().lower_inst(inst)


def _index(access: Any) -> nir.Var:
    return access.index if isinstance(access.index, nir.Var) else access.index_var


def _members(numba_type: types.Type) -> dict[Any, types.Type]:
    return numba_type.fields if isinstance(numba_type, ValueType) else dict(enumerate(numba_type))
