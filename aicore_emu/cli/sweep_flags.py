"""The options that `sweep`, `regress`, `compare` and `tune` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aicore_emu.cli.operator_flags import OperatorCommand, given_params
from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.sweeps.plan import Plan


_WITH_COMMAS = ("shape", "shapes", "list", "text")
"""The kinds of parameter whose one value may have commas."""


class CrossingCommand(OperatorCommand):
    repeatable = True


def many(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{text} May be repeated.")


Shapes = Annotated[
    list[str] | None,
    many(
        "--shapes",
        "SOURCE",
        "A text or CSV list, a profiler's CSV, recorded tilings, edges, presets, or one model "
        "such as llama3-8b.",
    ),
]
Tokens = Annotated[list[str] | None, many("--tokens", "N,N", "Token counts, for presets.")]
Socs = Annotated[list[str] | None, many("--soc", "CHIP", "A chip's name or a platform .ini.")]
Cores = Annotated[list[str] | None, many("--cores", "N", "What if it had N vector cores?")]
UbSizes = Annotated[list[str] | None, many("--ub-size", "BYTES", "What if UB had this much room?")]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, max=1024, metavar="N", help="Processes. By default, one a CPU."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]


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


def crossed_options(ctx: typer.Context, op: str) -> dict[str, list[Any]]:
    """The values that were typed for each of the operator's parameters."""
    from aicore_emu.operators.params import parameters
    from aicore_emu.operators.registry import find_operator

    known = parameters(find_operator(op))
    return {
        name: values if known[name].kind in _WITH_COMMAS else listed(values)
        for name, values in given_params(ctx).items()
    }


def make_plan(
    ctx: typer.Context,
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
