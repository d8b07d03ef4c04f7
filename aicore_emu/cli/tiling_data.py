"""`tiling-data`: the structs of a C++ header, their bytes, and generated kernel headers."""

import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from aicore_emu.cli import options
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path

if TYPE_CHECKING:
    from aicore_emu.headers.header import TilingHeader

command = options.Group(
    no_args_is_help=False, help="Lay out, decode and encode the tiling structs of a C++ header."
)

_header = click.argument(
    "header", type=user_path, metavar="HEADER", help="The C++ header with the structs."
)
_struct = click.option(
    "--struct",
    "--key",
    metavar="NAME",
    help="A struct's name, a registered key such as Range_1001, or a tiling key.",
)
_include = options.file_option(
    "-I", "--include", multiple=True, metavar="FOLDER", help="Look for includes here too."
)
_define = click.option(
    "-D", "--define", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."
)
_output = options.file_option("-o", "--output", help="Write here, not to standard output.")
_FORMS = "bin|hex|int64|int32|header"
_VALUES = "A JSON file, JSON text, or - for standard input. Fields left out are zero."


@command.command()
@_header
@_struct
@_include
@_define
@options.as_json
def layout(
    header: Path, struct: str | None, include: Sequence[Path], define: Sequence[str], as_json: bool
) -> None:
    """Show the offset and size of every field and placeholder."""
    from aicore_emu.reports.tiling_data import describe_header, render_header

    parsed = _parse(header, struct, include, define)
    options.finish(describe_header(parsed), render_header, as_json)


# So that a string which starts with a negative number is not taken for an option.
@command.command(context_settings={"ignore_unknown_options": True})
@_header
@click.argument(
    "data",
    required=False,
    metavar="[DATA]",
    help="A file, the text itself, or - for standard input. "
    "If left out, HEADER is a static header, with the values in it.",
)
@_struct
@click.option("--form", metavar=_FORMS, help="What DATA is, where it does not show.")
@_include
@_define
@options.as_json
def decode(
    header: Path,
    data: str | None,
    struct: str | None,
    form: str | None,
    include: Sequence[Path],
    define: Sequence[str],
    as_json: bool,
) -> None:
    """Turn tiling bytes into named fields."""
    from aicore_emu.headers import forms
    from aicore_emu.headers.initialisers import declared_layout
    from aicore_emu.reports.tiling_data import describe_decoded, render_decoded

    known = "header" if data is None else forms.check_form(form.lower()) if form else None
    own = declared_layout(header) if data is None else None
    if data is None and struct is not None:
        raise EmulatorError("give DATA too; a static header alone holds only its own root struct")
    target = own or _parse(header, struct, include, define).struct().layout
    source = header if data is None else _source(data)
    decoded = forms.decode(target, *forms.read_form(source, known, [target.size]))
    options.finish(describe_decoded(decoded), lambda _: render_decoded(decoded), as_json)


@command.command()
@_header
@click.argument("values", metavar="VALUES", help=_VALUES)
@_struct
@click.option("--form", metavar=_FORMS, help="By default what the output's suffix says, or hex.")
@_output
@_include
@_define
@options.as_json
def encode(
    header: Path,
    values: str,
    struct: str | None,
    form: str | None,
    output: Path | None,
    include: Sequence[Path],
    define: Sequence[str],
    as_json: bool,
) -> None:
    """Turn fields in JSON into tiling bytes."""
    from aicore_emu.headers.forms import WORD_SIZES, check_form, form_by_suffix

    chosen = check_form(form.lower()) if form else (output and form_by_suffix(output)) or "hex"
    if chosen == "bin" and not output and (as_json or sys.stdout.isatty()):
        raise EmulatorError("raw bytes need a file: give --output")
    parsed = _parse(header, struct, include, define)
    encoded = parsed.encode(_read_values(values), form=chosen)
    if lost := parsed.struct().layout.size % WORD_SIZES.get(chosen, 1):
        logging.getLogger(__name__).warning(
            f"warning: an {chosen} string drops the last {lost} bytes, as the vendor's tests do"
        )
    _print_or_write(encoded, chosen, output, [header, values], as_json)


@command.command("header")
@_header
@click.argument("values", required=False, metavar="[VALUES]", help=f"Makes it static. {_VALUES}")
@_struct
@_output
@_include
@_define
@options.as_json
def kernel_header(
    header: Path,
    values: str | None,
    struct: str | None,
    output: Path | None,
    include: Sequence[Path],
    define: Sequence[str],
    as_json: bool,
) -> None:
    """Generate a kernel's tiling header: dynamic, or static with values compiled in."""
    parsed = _parse(header, struct, include, define)
    text = parsed.kernel_header(values=None if values is None else _read_values(values))
    _print_or_write(text, "header", output, [header, values], as_json)


def _parse(
    path: Path, struct: str | None, include: Sequence[Path] | None, define: Sequence[str] | None
) -> "TilingHeader":
    from aicore_emu.headers.header import parse_tiling_header

    parts = (each.partition("=") for each in define or ())
    defines = {name: value if equals else 1 for name, equals, value in parts}
    return parse_tiling_header(path, include=include or (), defines=defines, struct=struct)


def _source(text: str) -> Path | str | BinaryIO:
    """A file's path, the data itself, or standard input."""
    if text == "-":
        return sys.stdin.buffer
    is_data = re.fullmatch(r"[-+,0-9a-fxA-FX\s]*|.*[\"{\[].*", text, re.DOTALL)
    return text if is_data and not os.path.exists(text) else user_path(text)


def _read_values(argument: str) -> dict[str, Any]:
    """Fields by name, alone or within a document that `decode --json` or `tile --json` gave."""
    from aicore_emu.files.small import read_small
    from aicore_emu.headers.forms import MAX_DATA_BYTES

    source = _source(argument)
    name = source if isinstance(source, Path) else "VALUES"
    text = source if isinstance(source, str) else read_small(source, MAX_DATA_BYTES)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            options.add_once(found, key, value, str(name))
        return found

    try:
        document = json.loads(text, object_pairs_hook=unique)
        if not isinstance(document, dict):
            raise EmulatorError(f"{name} must be a JSON object of fields")
        is_report = "format" in document and "ok" in document and "fields" in document
        return _numbers(document["fields"] if is_report else document)
    except (ValueError, RecursionError) as error:
        raise EmulatorError(f"{name} is not valid JSON: {error}") from None


def _numbers(value: Any) -> Any:
    """JSON has no NaN, no hex and no line between 1e6 and 1000000. A field refuses other text."""
    if isinstance(value, dict):
        return {name: _numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_numbers(item) for item in value]
    if isinstance(value, str):
        try:
            value = options.parse_number(value)
        except ValueError:
            return value
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole and str(value) != "-0.0" else value


def _print_or_write(
    made: bytes | str,
    form: str,
    output: Path | None,
    read: Sequence[Path | str | None],
    as_json: bool,
) -> None:
    from aicore_emu.files.atomic import atomic_write
    from aicore_emu.reports.standard_output import printing, to_json

    data = made if isinstance(made, bytes) else (made.removesuffix("\n") + "\n").encode()
    if output:
        check_destinations([output], read)
        with atomic_write(output) as stream:
            stream.write(data)
    with printing():
        if as_json:
            text = made if isinstance(made, str) else None
            print(to_json({"ok": True, "form": form, "text": text, "path": output}))
        elif not output:
            sys.stdout.buffer.write(data)
