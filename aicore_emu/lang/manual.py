"""The tables of `docs/instructions.md`, from what the language exposes."""

import dataclasses
import inspect
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

from aicore_emu import lang
from aicore_emu.chips import Family
from aicore_emu.isa.vector.cast import CASTS
from aicore_emu.jit.words import is_value_class
from aicore_emu.lang import unemulated
from aicore_emu.lang.missing import Unemulated
from aicore_emu.machine.instruction import Instruction

COMMAND = "python -m aicore_emu.lang.manual docs/instructions.md"
_MARK = f"<!-- The rest is generated: {COMMAND} -->"
_CHIPS = (Family.A2, Family.P310, Family.A950)


def _exported() -> list[tuple[str, Any]]:
    """Without second names, such as `LocalTensor`."""
    return [
        (name, value)
        for name, value in sorted(vars(lang).items(), key=lambda item: item[0].lower())
        if _first_name(name, value) == name
    ]


def _first_name(name: str, value: Any) -> str:
    if inspect.isclass(value):
        return value.__name__
    return value.name if isinstance(value, Instruction) else name


def _unemulated() -> Iterator[tuple[str, str]]:
    methods = [(f"{owner}.", table) for owner, table in unemulated.METHODS.items()]
    for prefix, table in [("", unemulated.CALLS), ("", unemulated.TYPES), *methods]:
        for names, instead in table.items():
            yield ", ".join(f"`{prefix}{name}`" for name in names.split()), instead or "-"


def _instructions() -> Iterator[tuple[str, Instruction[Any]]]:
    for name, value in _exported():
        if isinstance(value, Instruction):
            yield name, value
        elif inspect.isclass(value):
            members = inspect.getmembers_static(value, lambda one: isinstance(one, Instruction))
            for method, member in sorted(members, key=lambda item: item[0] != "create"):
                if isinstance(member, Unemulated):
                    continue
                yield name if method == "create" else f"{name}.{method}", member


def _structs() -> Iterator[tuple[str, str, str]]:
    for name, cls in _exported():
        if is_value_class(cls) and name.endswith(("Params", "ParamsV220")):
            fields = (f"{one.name}={_spelt(one.default)}" for one in dataclasses.fields(cls))
            # `dataclass` gives a class without a docstring its signature as one.
            note = "" if cls.__doc__.startswith(f"{name}(") else " ".join(cls.__doc__.split())
            yield f"`{name}`", f"`{', '.join(fields)}`", note


def _spelt(default: Any) -> str:
    return f"{type(default).__name__}()" if dataclasses.is_dataclass(default) else str(default)


def _enums() -> Iterator[tuple[str, str]]:
    for name, cls in _exported():
        if inspect.isclass(cls) and issubclass(cls, Enum):
            yield f"`{name}`", ", ".join(cls.__members__)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _forms(name: str, instruction: Instruction[Any]) -> str:
    forms = (str(form).partition("(")[2][:-1].split(", ") for form in instruction.forms)
    own = 1 if "." in name else 0  # a method's first operand is its object
    return "<br>".join(dict.fromkeys(f"`({', '.join(form[own:])})`" for form in forms))


def _listed(values: Iterable[object]) -> str:
    return ", ".join(str(value).removeprefix("CAST_") for value in values) or "-"


def tables() -> dict[str, str]:
    by_dtypes: dict[tuple[str, ...], list[str]] = {}
    for name, instruction in _instructions():
        if instruction.dtypes:
            cells = tuple(_listed(instruction.dtypes.get(chip, ())) for chip in _CHIPS)
            by_dtypes.setdefault(cells, []).append(f"`{name}`")
    pairs = sorted({pair for casts in CASTS.values() for pair in casts})
    return {
        "Instructions": _table(
            ("Name", "Ascend C", "Forms; `[x]` is optional", "Effect"),
            (
                (
                    f"`{name}`",
                    f"`{one.ascend_c}`" if one.ascend_c else "-",
                    _forms(name, one),
                    one.__doc__ or "",
                )
                for name, one in _instructions()
            ),
        ),
        "Parameter structs": _table(("Name", "Fields, in order", "Units and notes"), _structs()),
        "Enums": _table(("Name", "Members"), _enums()),
        "Dtypes": _table(
            ("Instructions", *_CHIPS),
            ((", ".join(names), *cells) for cells, names in by_dtypes.items()),
        ),
        "Casts": _table(
            ("From", "To", *_CHIPS),
            (
                (*map(str, pair), *(_listed(CASTS[chip].get(pair, ())) for chip in _CHIPS))
                for pair in pairs
            ),
        ),
        "Calls that are not emulated": _table(("Names", "Use instead"), _unemulated()),
    }


def refreshed(page: str) -> str:
    """The page with its own text kept and its tables made anew."""
    sections = (f"\n## {title}\n\n{table}\n" for title, table in tables().items())
    return f"{page.partition(_MARK)[0]}{_MARK}\n{''.join(sections)}"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
