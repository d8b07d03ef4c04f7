"""The tables of `docs/instructions.md`, from the table of instructions."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, EnumType
from pathlib import Path
from typing import Any

from aicore_emu.chips import Family
from aicore_emu.isa import table
from aicore_emu.isa.registers import topics as register_topics
from aicore_emu.isa.vector.cast import CASTS
from aicore_emu.machine.instruction import Instruction

COMMAND = "python -m aicore_emu.lang.manual docs/instructions.md"
_MARK = f"<!-- The rest is generated: {COMMAND} -->"
_CHIPS = (Family.A2, Family.P310, Family.A950)


def _unemulated() -> Iterator[tuple[str, str, str]]:
    for missing in table.UNEMULATED:
        owner = f"{missing.owner}." if missing.owner else ""
        names = _as_code(owner + name for name in missing.names)
        yield names, _as_code(missing.ascend_c_names), missing.instead or "-"


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _instructions() -> list[tuple[str, Instruction[Any]]]:
    library = [
        (f"adv.{name}", one) for name, one in table.library_calls().items() if name[0] != "_"
    ]
    registers = [
        (f"reg.{name}", one) for name, one in table.register_calls().items() if name[0] != "_"
    ]
    parts = table.INSTRUCTIONS.items(), library, registers
    return [item for part in parts for item in sorted(part, key=lambda item: item[0].lower())]


def _structs() -> Iterator[tuple[str, str, str]]:
    for cls in (*table.STRUCTS, *filter(dataclasses.is_dataclass, table.library_types())):
        name, doc = cls.__name__, cls.__doc__ or ""
        fields = (
            one.name if one.default is dataclasses.MISSING else f"{one.name}={_spelt(one.default)}"
            for one in dataclasses.fields(cls)
        )
        # `dataclass` gives a class without a docstring its signature as one.
        note = "" if doc.startswith(f"{name}(") else " ".join(doc.split())
        yield f"`{name}`", f"`{', '.join(fields)}`", note


def _spelt(default: Any) -> str:
    return f"{type(default).__name__}()" if dataclasses.is_dataclass(default) else str(default)


def _enums() -> Iterator[tuple[str, str]]:
    enums: list[type[Enum]] = [*table.ENUMS]
    for cls in enums + [one for one in table.library_types() if issubclass(one, Enum)]:
        yield f"`{cls.__name__}`", ", ".join(cls.__members__)
    for name, one in register_topics.listed().items():
        if isinstance(one, EnumType) and name[0] != "_":
            yield f"`reg.{name}`", ", ".join(one.__members__)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _forms(name: str, instruction: Instruction[Any]) -> str:
    forms = (str(form).partition("(")[2][:-1].split(", ") for form in instruction.forms)
    own = (
        1 if "." in name.removeprefix("adv.").removeprefix("reg.") else 0
    )  # a method's first operand is its object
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
        "Second names": _table(
            ("Name", "Ascend C", "The same as"),
            (
                (f"`{one.name}`", f"`{one.ascend_c}`", f"`{one.same_as}`")
                for one in table.SECOND_NAMES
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
        "Calls that are not emulated": _table(("Names", "Ascend C", "Use instead"), _unemulated()),
    }


def refreshed(page: str) -> str:
    """The page with its own text kept and its tables made anew."""
    sections = (f"\n## {title}\n\n{text}\n" for title, text in tables().items())
    return f"{page.partition(_MARK)[0]}{_MARK}\n{''.join(sections)}"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
