"""Remembers the type of an operation on numbers, for which Numba tries dozens of overloads anew."""

import copy
from functools import cache
from typing import Any

from numba.core import types
from numba.core.datamodel import models, register_default
from numba.core.registry import cpu_target
from numba.core.typing import Context


class Function(types.Function):
    """Has the name of Numba's class, which messages show."""

    def __init__(self, templates: tuple[Any, ...]) -> None:
        super().__init__(templates)
        self._known: dict[tuple[types.Type, ...], Any] = {}

    def get_call_type(self, context: Any, args: Any, kwargs: Any) -> Any:
        if kwargs or not all(isinstance(arg, types.Number | types.Boolean) for arg in args):
            return super().get_call_type(context, args, kwargs)
        if (key := tuple(args)) not in self._known:
            self._known[key] = super().get_call_type(context, args, kwargs)
        return self._known[key]


register_default(Function)(models.OpaqueModel)


@cache
def _remembering(templates: tuple[Any, ...]) -> Function:
    return Function(templates)


class _Context(Context):
    def resolve_value_type(self, value: Any) -> types.Type:
        found = super().resolve_value_type(value)
        return _remembering(found.templates) if type(found) is types.Function else found


def typing_context() -> Context:
    context = copy.copy(cpu_target.typing_context)
    context.__class__ = _Context
    return context
