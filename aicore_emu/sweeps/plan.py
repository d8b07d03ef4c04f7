"""From sources of shapes, crossed with chips, options and strategies, to requests."""

import itertools
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aicore_emu import chips
from aicore_emu.cases.recorded import read_records
from aicore_emu.chips import SocLike
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.lines import JSON_SUFFIXES, read_lines
from aicore_emu.files.paths import user_path
from aicore_emu.files.strict_json import strict
from aicore_emu.files.tables import HEADER_WITHIN, find_header
from aicore_emu.operators.definition import Operator, Strategy
from aicore_emu.operators.params import missing_params
from aicore_emu.operators.registry import OperatorLike
from aicore_emu.operators.stored import (
    CHIP_KEYS,
    parse_params,
    read_chip,
    store_chip,
    without_defaults,
)
from aicore_emu.operators.tolerance import ANY_OUTPUT, Bounds
from aicore_emu.sweeps import edges, presets, profiles
from aicore_emu.sweeps.lists import read_list
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import DATA, DEPTHS, Row, check_bounds, one_of, request_of

_log = logging.getLogger("aicore_emu")

Source = str | os.PathLike[str] | Sequence[int] | Mapping[str, Any]
"""A preset, `edges`, a file, one shape, or the parameters of one case."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What the user gives here goes before what a source says."""

    op: OperatorLike
    sources: Sequence[Source]
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    socs: Sequence[SocLike] = ()
    cores: Sequence[int] = ()
    ub_sizes: Sequence[int] = ()
    strategies: Sequence[str | os.PathLike[str] | Strategy] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)
    tokens: Sequence[int] = ()
    depth: str = "dry"
    data: str = DATA[0]
    atol: Bounds = field(default_factory=dict)
    rtol: Bounds = field(default_factory=dict)
    l2: str = "cold"
    suppressions: str | os.PathLike[str] | None = None

    @property
    def names(self) -> list[str]:
        """The parts that were given as text, any of which may name a file."""
        parts = self.op, *self.sources, *self.socs, *self.strategies
        return [part for part in parts if isinstance(part, str)]

    def requests(self, references: References) -> Iterator[Row]:
        """By source, chip, options, shape and strategy, so that strategies lie side by side."""
        name = references.name_operator(self.op)
        op = references.operator(name)
        strategies: list[str | None] = [references.name_strategy(name, s) for s in self.strategies]
        if not strategies:
            strategies = [None if op.default_strategy else next(iter(op.strategies))]
        strategies = list(dict.fromkeys(strategies))
        functions = [references.strategy(name, strategy) for strategy in strategies]
        shared = self._shared() | self._bounds(op) | {"op": name}
        if self.suppressions is not None:
            shared["suppressions"] = references.name_suppressions(self.suppressions)
        if shared["depth"] == "values" and op.reference is None:
            raise EmulatorError(f"{op.name} has no reference, which the depth values needs")
        combinations, hosts = self._combinations(op), self._chips()
        for source in self.sources or [{}]:
            if isinstance(source, str) and source == edges.NAME:
                entries = self._edges(op, hosts, combinations, functions, shared["depth"])
            else:
                entries = (
                    _merge(entry, host, options)
                    for entry in self._read(op, source)
                    for host in hosts
                    for options in combinations
                )
            for entry in entries:
                entry["params"] = without_defaults(op, entry["params"])
                for strategy in strategies:
                    yield request_of({**entry, **shared, "strategy": strategy})

    def _shared(self) -> Row:
        shared: Row = {"depth": one_of("depth", self.depth, DEPTHS)}
        if self.changes:
            shared["set"] = strict(dict(self.changes))
        if (data := one_of("data", self.data, DATA)) != DATA[0]:
            if shared["depth"] != "values":
                raise EmulatorError(f"data {data} needs the depth values")
            shared["data"] = data
        if one_of("l2", self.l2, ("cold", "warm")) != "cold":
            shared["l2"] = "warm"
        if self.tokens and not any(map(_preset, self.sources)):
            raise EmulatorError("token counts apply only to presets")
        return shared

    def _bounds(self, op: Operator[Any]) -> Row:
        given = {"atol": dict(self.atol), "rtol": dict(self.rtol)}
        check_bounds(given)
        for key, bounds in given.items():
            for name in bounds.keys() - {ANY_OUTPUT, *op.outputs}:
                raise EmulatorError(f"{key} names no output {name}; {suggest(name, op.outputs)}")
        return {key: bounds for key, bounds in given.items() if bounds}

    def _combinations(self, op: Operator[Any]) -> list[Row]:
        crossed = itertools.product(*self.options.values())
        parsed = [parse_params(op, dict(zip(self.options, each, strict=True))) for each in crossed]
        if not self.sources and (not self.options or missing_params(op, self.options)):
            raise EmulatorError(f"name the shapes: a file, {edges.NAME} or {presets.ALL}")
        if self.sources and "shape" in self.options:
            raise EmulatorError("give either a source of shapes or single shapes, not both")
        return list({repr(each): each for each in parsed}.values())

    def _chips(self) -> list[Row]:
        found: list[Row] = []
        choices: list[Sequence[Any]] = [self.socs, self.cores, self.ub_sizes]
        for soc, cores, ub_size in itertools.product(*(each or [None] for each in choices)):
            chip = chips.soc(soc, cores=cores, ub_size=ub_size)
            changed = {"cores": cores, "ub_size": ub_size}
            host = dict(store_chip(chip)) if soc else {k: v for k, v in changed.items() if v}
            if host not in found:
                found.append(host)
        return found

    def _edges(
        self,
        op: Operator[Any],
        hosts: Sequence[Row],
        combinations: Sequence[Row],
        strategies: Sequence[Strategy | None],
        depth: str,
    ) -> Iterator[Row]:
        for host, options in itertools.product(hosts, combinations):
            chip = read_chip({"soc": edges.default_soc_for(op, options), **host})
            for entry in edges.find_edges(op, chip, options, strategies, depth == "values"):
                yield _merge(entry, store_chip(chip), options)

    def _read(self, op: Operator[Any], source: Source) -> Iterator[Row]:
        if isinstance(source, Mapping):
            yield {"params": parse_params(op, source)}
        elif not isinstance(source, (str, os.PathLike)):
            yield {"params": parse_params(op, {"shape": source})}
        elif preset := _preset(source):
            yield from presets.read_preset(op, preset, self.tokens or presets.TOKENS)
        else:
            empty = True
            for entry in _read_file(op, user_path(source)):
                empty = False
                yield entry
            if empty:
                raise EmulatorError(f"{source} holds no shapes")


def _preset(source: Source) -> str | None:
    name = source.lower() if isinstance(source, str) else None
    return name if name == presets.ALL or name in presets.MODELS else None


def _merge(entry: Row, host: Mapping[str, Any], options: Row) -> Row:
    kept = {k: v for k, v in entry.items() if k not in CHIP_KEYS} if "soc" in host else entry
    return {**kept, **host, "params": entry["params"] | options}


def _read_file(op: Operator[Any], path: Path) -> Iterable[Row]:
    if not path.exists() and path.name == str(path) and not path.suffix[1:].isalpha():
        known = suggest(str(path), [edges.NAME, presets.ALL, *presets.MODELS])
        raise EmulatorError(f"{path} is no file and no preset; {known}")
    if path.suffix.lower() in JSON_SUFFIXES:
        return _distinct(_own_records(op, path))
    lines = read_lines(path)
    head = list(itertools.islice(lines, HEADER_WITHIN))
    if header := find_header(head, profiles.score):
        return profiles.read_profile(op, path, itertools.chain(head, lines), header)
    return read_list(op, path, head, itertools.chain(head, lines))


def _own_records(op: Operator[Any], path: Path) -> Iterator[Row]:
    others: Counter[str] = Counter()
    yield from (record for _, record in read_records(op, path, others))
    for name, count in others.items():
        _log.warning("%s: leaving out the lines of %s (%d)", path, name, count)


def _distinct(records: Iterable[Row]) -> Iterator[Row]:
    """The cases of recorded tilings or of a sweep, which repeats a case for each strategy."""
    kept = (*CHIP_KEYS, "params", "label", "calls")
    entries = ({key: record[key] for key in kept if key in record} for record in records)
    return (entry for entry, _ in itertools.groupby(entries))
