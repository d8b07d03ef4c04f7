"""Lists of tensors. The members of a list `x` are the tensors `x_0`, `x_1` and so on."""

from collections.abc import Container, Iterable, Mapping
from itertools import count, takewhile
from typing import Any, Protocol

import numpy as np


class ListOwner(Protocol):
    """An `Operator`, as far as its lists need one."""

    @property
    def lists(self) -> tuple[str, ...]: ...


def member_name(name: str, index: int) -> str:
    return f"{name}_{index}"


def members(op: ListOwner, name: str, tensors: Container[str]) -> list[str]:
    """Those of `tensors` that an input or an output consists of."""
    if name not in op.lists:
        return [name] if name in tensors else []
    return list(takewhile(tensors.__contains__, (member_name(name, i) for i in count())))


def with_members(op: ListOwner, names: Iterable[str], tensors: Container[str]) -> list[str]:
    return [member for name in names for member in members(op, name, tensors)]


def spread(op: ListOwner, tensors: Mapping[str, Any]) -> Mapping[str, Any]:
    """With each list replaced by its members. One tensor stands for a list of one."""
    if not op.lists:
        return tensors
    found: dict[str, Any] = {}
    for name, value in tensors.items():
        if name in op.lists and value is not None:
            listed = value if isinstance(value, list | tuple) else [value]
            found |= {member_name(name, index): each for index, each in enumerate(listed)}
        else:
            found[name] = value
    return found


class Tensors(dict[str, np.ndarray]):
    """The name of a list gives all its members."""

    def __init__(self, op: ListOwner, tensors: Mapping[str, np.ndarray]) -> None:
        super().__init__(tensors)
        self._op = op

    def __missing__(self, name: str) -> list[np.ndarray]:
        if name not in self._op.lists:
            raise KeyError(name)
        return [self[member] for member in members(self._op, name, self)]
