"""What a name in a header can stand for, and the scopes in which names are looked up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from aicore_emu.headers.limits import HeaderError
from aicore_emu.tiling import Layout, Scalar


@dataclass(eq=False)
class Scope:
    name: str = ""
    parent: Scope | None = None
    symbols: dict[str, Symbol] = field(default_factory=dict)
    used: list[Scope] = field(default_factory=list)
    """Base classes, and namespaces that are inline or named by `using namespace`."""

    def qualify(self, name: str) -> str:
        outer = self.parent.qualify(self.name) if self.parent else ""
        return "::".join(filter(None, (outer, name)))

    def member(self, name: str) -> Symbol | None:
        reached = {self}
        for scope in (queue := [self]):
            if name in scope.symbols:
                return scope.symbols[name]
            queue += [each for each in scope.used if each not in reached]
            reached.update(scope.used)
        return None

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(eq=False)
class Struct:
    layout: Layout
    scope: Scope
    members: dict[str, DataMember] = field(default_factory=dict)
    is_library: bool = False
    is_pod: bool = True
    """If not, a derived struct starts in this one's tail padding."""
    depth: int = 1
    field_count: int = 0
    at_start: frozenset[Scope] = frozenset()
    """The bases and members that begin where this struct does."""


class Type(NamedTuple):
    element: Scalar | Struct
    shape: tuple[int, ...] = ()
    enumerators: Scope | None = None

    @property
    def stored(self) -> Scalar | Layout:
        return self.element.layout if isinstance(self.element, Struct) else self.element

    @property
    def size(self) -> int:
        return self.stored.size * math.prod(self.shape)


class DataMember(NamedTuple):
    type: Type
    initialiser: Node | None
    scope: Scope


class Value(NamedTuple):
    number: int | float
    type: Scalar


@dataclass(eq=False)
class Template:
    parameters: Node
    struct: Node
    scope: Scope
    instances: dict[tuple[Type | Value, ...], Type] = field(default_factory=dict)


class Function(NamedTuple):
    definition: Node
    scope: Scope


Symbol = Scope | Type | Value | Template | Function | HeaderError
"""A declaration that failed is kept as its error, which is raised if the name is ever needed."""
