"""The options that `sweep`, `regress`, `compare` and `tune` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aicore_emu.cli.operator_flags import OperatorCommand, given_params
from aicore_emu.cli.options import Decorator
from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.sweeps.plan import Plan


_WITH_COMMAS = ("shape", "shapes", "list", "text")
"""The kinds of parameter whose one value may have commas."""


class CrossingCommand(OperatorCommand):
    repeatable = True


def many(*flags: str, metavar: str, help: str) -> Decorator:
    return click.option(*flags, multiple=True, metavar=metavar, help=f"{help} May be repeated.")


shapes = many(
    "--shapes",
    metavar="SOURCE",
    help="A text or CSV list, a profiler's CSV, recorded tilings, edges, presets, or one model "
    "such as llama3-8b.",
)
tokens = many("--tokens", metavar="N,N", help="Token counts, for presets.")
socs = many("--soc", "socs", metavar="CHIP", help="A chip's name or a platform .ini.")
cores = many("--cores", metavar="N", help="What if it had N vector cores?")
ub_sizes = many("--ub-size", "ub_sizes", metavar="BYTES", help="What if UB had this much room?")
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Processes. By default, one a CPU.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster of this scheduler."
)


def listed(values: Iterable[Any] | None) -> list[Any]:
    """`--flag a,b` is `--flag a --flag b`."""
    return [
        part
        for value in values or ()
        for part in (value.split(",") if _is_list(value) else [value])
    ]


def _is_list(value: Any) -> bool:
    return isinstance(value, str) and "," in value and not Path(value).exists()


def _counts(flag: str, values: Sequence[str] | None) -> list[int]:
    words = [word.strip() for word in listed(values)]
    # No leading zero: 4,096 is more likely one number than two.
    if not all(word.isascii() and word.isdigit() and word[0] != "0" for word in words):
        raise EmulatorError(f"{flag} takes numbers of 1 or more, as in 8,64, not {','.join(words)}")
    return list(dict.fromkeys(int(word[:40]) for word in words))


def crossed_options(ctx: click.Context, op: str) -> dict[str, list[Any]]:
    """The values that were typed for each of the operator's parameters."""
    from aicore_emu.operators.params import parameters
    from aicore_emu.operators.registry import find_operator

    known = parameters(find_operator(op))
    return {
        name: values if known[name].kind in _WITH_COMMAS else listed(values)
        for name, values in given_params(ctx).items()
    }


def make_plan(
    ctx: click.Context,
    op: str,
    shapes: Sequence[str] | None,
    tokens: Sequence[str] | None,
    socs: Sequence[str] | None,
    cores: Sequence[str] | None,
    ub_sizes: Sequence[str] | None,
    **more: Any,
) -> "Plan":
    from aicore_emu.sweeps.plan import Plan

    return Plan(
        op=op,
        sources=listed(shapes),
        options=crossed_options(ctx, op),
        socs=listed(socs),
        cores=_counts("--cores", cores),
        ub_sizes=_counts("--ub-size", ub_sizes),
        tokens=_counts("--tokens", tokens),
        **more,
    )
