"""The options that several commands share, and how a command ends."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    contextmanager,
    nullcontext,
    redirect_stdout,
    suppress,
)
from functools import partial, reduce
from typing import Any

import click
from click.exceptions import Exit

from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which they were added."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # for which Click would print an empty line
            raise click.Abort from None


def file_option(*flags: str, metavar: str = "FILE", **settings: Any) -> Decorator:
    return click.option(*flags, type=user_path, metavar=metavar, **settings)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator. The help lists them in this order."""
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


op = click.argument(
    "op",
    metavar="OP",
    help="An operator's name, FILE.py[:NAME], or its folder of C++. Put it before --help to "
    "see its own flags.",
)
soc = click.option(
    "--soc",
    metavar="CHIP",
    help="A chip's name or a platform .ini. By default Ascend910B1, or one that has the "
    "options asked for.",
)
cores = click.option("--cores", type=int, metavar="N", help="What if the chip had N vector cores?")
ub_size = click.option(
    "--ub-size", type=int, metavar="BYTES", help="What if a core had this much usable UB?"
)
strategy = click.option(
    "--strategy", metavar="NAME", help="A strategy, FILE.py:FUNCTION or FILE.jsonl."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="FIELD=VALUE",
    help="Change a tiling field, block_dim, tiling_key or workspace. May be repeated.",
)
checks = partial(
    click.option, "--checks", metavar="basic|full", help="How much the machine checks."
)
threads = click.option(
    "--threads", type=int, metavar="N", help="Host threads. By default, one for each CPU."
)
suppressions = file_option("--suppressions", help="Silence the findings that this file lists.")
junit = file_option("--junit", help="Write JUnit XML.")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)


def split_name(text: str) -> tuple[str | None, str]:
    """`NAME=VALUE` as its two parts, or None and the text where no name comes first."""
    name, equals, value = text.partition("=")
    return (name.strip(), value.strip()) if equals and name.strip().isidentifier() else (None, text)


def parse_number(text: str) -> int | float:
    """An integer in any base, or a float."""
    for base in (10, 0):
        with suppress(ValueError):
            return int(text, base)
    return float(text)


def add_once(found: dict[str, Any], name: str, value: Any, flag: str) -> None:
    if name in found and found[name] != value:
        raise EmulatorError(f"{flag} gives {name} twice")
    found[name] = value


def parse_changes(settings: Sequence[str] | None) -> dict[str, Any]:
    """The values of `--set`: integers in any base, floats, true or false, or lists of them."""
    changes: dict[str, Any] = {}
    for setting in settings or ():
        name, _, text = map(str.strip, setting.partition("="))
        try:
            value = _setting_value(text)
        except (ValueError, RecursionError):
            value = None
        if not name or not isinstance(value, (int, float, list)):
            raise EmulatorError(f"--set takes FIELD=NUMBER or FIELD=[1,2], not {setting!r}")
        add_once(changes, name, value, "--set")
    return changes


def _setting_value(text: str) -> Any:
    try:
        return parse_number(text)
    except ValueError:
        return json.loads(text.lower())


def keep_stdout_clean(as_json: bool) -> AbstractContextManager[Any]:
    """With --json, what a user's kernel or strategy prints goes to standard error."""
    return _printing_to_stderr() if as_json else nullcontext()


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """C++ writes to the file descriptor, and knows nothing of `sys.stdout`."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        with suppress(OSError):  # a stream may be closed
            saved = os.dup(1)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, 1)
            os.dup2(2, 1)
        yield


def finish(
    document: Mapping[str, Any], render: Callable[[Any], Iterable[Any]], as_json: bool
) -> None:
    """Print the report, and exit with status 1 if it is not `ok`."""
    from aicore_emu.reports.standard_output import printing, to_json

    with printing():
        if as_json:
            print(to_json(document))
        else:
            from aicore_emu.reports.output import show

            show(render(document))
    if not document.get("ok", True):
        raise Exit(1)
