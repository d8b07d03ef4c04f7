"""Fields, methods, properties and special methods of our types."""

import operator
from typing import Any

from numba.core import types
from numba.core.typing import templates

from aicore_emu.jit.compiler import jit_types
from aicore_emu.jit.compiler.callees import custom_type_of, type_of
from aicore_emu.jit.compiler.jit_types import (
    BoundMethod,
    Callee,
    IntEnumType,
    Reference,
    TypingError,
    ValueType,
)


def attribute_type(owner: types.Type, name: str) -> types.Type:
    if isinstance(owner, IntEnumType) and name == "value":
        return types.int64
    if isinstance(owner, ValueType) and name in owner.fields:
        return owner.fields[name]
    if isinstance(owner, Reference) and name in jit_types.c_fields(owner.cls):
        return jit_types.of_c_type(jit_types.c_fields(owner.cls)[name])
    attribute = jit_types.class_attribute(owner, name)
    if isinstance(attribute, property):
        return method(attribute.fget).result([owner], {})
    found = type_of(attribute)
    return BoundMethod(found, owner) if isinstance(found, Callee) else found


def method(function: Any) -> Callee:
    callee = custom_type_of(function)
    assert isinstance(callee, Callee)
    return callee


def special_method(owner: types.Type, name: str) -> Callee:
    """The method behind `bool(owner)`, `len(owner)` or `owner[index]`."""
    return method(jit_types.class_attribute(owner, name))


def item_method(owner: ValueType, index: types.Type) -> Callee:
    """`owner[a:b]` is `owner.span(a, b)`, with 0 and the largest int64 for what is left out."""
    if not hasattr(owner.cls, "span"):
        return special_method(owner, "__getitem__")
    if not isinstance(index, types.SliceType) or index.has_step:
        raise TypingError(owner.cls.SLICES_ONLY)  # type: ignore[attr-defined]
    return special_method(owner, "span")


def _item_type(owner: types.Type, index: types.Type) -> types.Type | None:
    if not isinstance(owner, ValueType):
        return None
    indices = [types.int64] * 2 if isinstance(index, types.SliceType) else [index]
    return item_method(owner, index).result([owner, *indices], {})


def _refuse_assignment(owner: types.Type, *_: Any) -> None:
    if isinstance(owner, ValueType):
        raise TypingError(getattr(owner.cls, "SLICES_ONLY", f"a {owner} cannot be changed"))


SPECIAL_METHODS: dict[Any, str] = {
    bool: "__bool__",
    operator.truth: "__bool__",
    operator.not_: "__bool__",
    len: "__len__",
}
jit_types.overload(operator.getitem, _item_type)
jit_types.overload(operator.setitem, _refuse_assignment)
for _function, _name in SPECIAL_METHODS.items():
    jit_types.overload(
        _function, lambda owner, name=_name: special_method(owner, name).result([owner], {})
    )


class _Attributes(templates.AttributeTemplate):
    def generic_resolve(self, owner: types.Type, name: str) -> types.Type:
        return attribute_type(owner, name)


for _owner in (IntEnumType, ValueType, Reference):
    templates.infer_getattr(type(f"{_owner.__name__}Attributes", (_Attributes,), {"key": _owner}))
