"""Chips, parameters and tilings as a line of JSON holds them."""

import dataclasses
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from typing import Any

from aicore_emu import chips
from aicore_emu.chips import Chip, Family
from aicore_emu.chips.names import find_part
from aicore_emu.errors import EmulatorError
from aicore_emu.files.strict_json import strict
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.params import find_parameter, parameters, parse_integer, plain, spell_out
from aicore_emu.tiling import Tiling, TilingData
from aicore_emu.tiling.scalars import Scalar

CHIP_KEYS = ("soc", "cores", "ub_size", "chip")
_FIGURES = [field.name for field in dataclasses.fields(Chip) if field.name not in ("name", "note")]


def whole_number(name: str, value: Any) -> int:
    try:
        is_hex = isinstance(value, str) and value.strip().lower().startswith("0x")
        return int(value, 16) if is_hex else parse_integer(value)
    except (ValueError, TypeError, ArithmeticError):
        raise EmulatorError(f"{name} must be a whole number, not {value!r}") from None


@lru_cache(maxsize=256)
def store_chip(chip: Chip) -> Mapping[str, Any]:
    """Under `chip` go the figures that the name does not give, so that no .ini is needed later."""
    stored: dict[str, Any] = {"soc": chip.name, "cores": chip.cores, "ub_size": chip.ub_size}
    usual = None
    with suppress(EmulatorError):
        usual = chips.soc(find_part(chip.name), cores=chip.cores, ub_size=chip.ub_size)
    figures = {name: plain(getattr(chip, name)) for name in _FIGURES}
    if usual and usual.name == chip.name:
        figures = {name: value for name, value in figures.items() if value != getattr(usual, name)}
    return stored | {"chip": figures} if figures else stored


def read_chip(row: Mapping[str, Any]) -> Chip:
    name, figures = row.get("soc"), row.get("chip")
    cores, ub_size = row.get("cores"), row.get("ub_size")
    cores = None if cores is None else whole_number("cores", cores)
    ub_size = None if ub_size is None else whole_number("ub_size", ub_size)
    if not figures:
        return chips.soc(name, cores=cores, ub_size=ub_size)
    try:
        if "family" in figures:
            figures = {**figures, "family": Family(figures["family"])}
        if figures.keys() >= set(_FIGURES):
            return chips.soc(Chip(name=str(name), **figures), cores=cores, ub_size=ub_size)
        return dataclasses.replace(chips.soc(name, cores=cores, ub_size=ub_size), **figures)
    except (TypeError, ValueError, AttributeError):
        raise EmulatorError(f"chip must hold a chip's figures, not {figures!r}") from None


def parse_params(op: Operator[Any], given: Any) -> dict[str, Any]:
    """Each value in its one spelling. Whether they make sense together is not asked."""
    if not isinstance(given, (dict, Mapping)):
        raise EmulatorError(f"params must map names to values, not {given!r}")
    known, parsed = parameters(op), {}
    for spelling, value in spell_out(op, given).items():
        name = spelling if spelling in known else str(spelling).strip().lower().replace("-", "_")
        parsed[name] = strict(plain(find_parameter(op, name).parse(value)))
    return parsed


def without_defaults(op: Operator[Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
    """In the operator's order. A parameter that a later release adds then changes no row."""
    return {
        name: parsed[name]
        for name, default in _defaults(op).items()
        if name in parsed and (parsed[name] != default or type(parsed[name]) is not type(default))
    }


@lru_cache(maxsize=256)
def _defaults(op: Operator[Any]) -> dict[str, Any]:
    return {
        name: plain(each.default) if each.default is not None or each.nullable else ...
        for name, each in parameters(op).items()
    }


def store_tiling(tiling: Tiling) -> dict[str, Any]:
    """Fields that are zero are left out."""
    kind: type = type(tiling.data)
    return {
        "template": tiling.template,
        "tiling_key": tiling.tiling_key,
        "block_dim": tiling.block_dim,
        "workspace": tiling.workspace,
        "fields": _field_reader(kind)(tiling.to_bytes()),
    }


@lru_cache(maxsize=256)
def _field_reader(kind: type[TilingData]) -> Callable[[bytes], dict[str, Any]]:
    leaves = list(kind.layout.leaves())
    spelling, end = "<", 0
    for leaf in leaves:
        if leaf.shape or not isinstance(leaf.type, Scalar) or leaf.offset < end:
            return lambda data: {
                leaf.name: strict(leaf.read(data))
                for leaf in leaves
                if any(data[leaf.offset : leaf.offset + leaf.size])
            }
        spelling += f"{leaf.offset - end}x{leaf.type.format[1:]}"
        end = leaf.offset + leaf.size
    names, unpack = [leaf.name for leaf in leaves], struct.Struct(spelling).unpack_from
    has_floats = not set(spelling).isdisjoint("fd")

    def read(data: bytes) -> dict[str, Any]:
        values = unpack(data)
        fields = dict(compress(zip(names, values, strict=True), values))
        return strict(fields) if has_floats else fields

    return read
