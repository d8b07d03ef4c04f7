"""Commands that take an operator, and so also the flags that its params dataclass defines."""

import inspect
import itertools
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from aicore_emu.cli.options import add_once, keep_stdout_clean, split_name
from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.operators.definition import Operator
    from aicore_emu.operators.folders.references import FolderReference

_PREFIX = "param_"
_Flags = dict[str, tuple[Any, Any]]
"""By the name of the value: its type, and its option."""
_NAMED_HELP = {
    "attr": ("NAME=VALUE", "An attribute, whatever it is called."),
    "format": ("NAME=FORMAT", "The format of one tensor, such as NCHW."),
    "values": ("NAME=1,2", "The values of an input that the tiling reads."),
    "alias": ("OUTPUT=INPUT", "Give an output the memory of an input."),
}


class OperatorCommand(TyperCommand):
    """Finds the operator among the arguments first, then parses with its flags added."""

    repeatable = False
    """Whether each of those flags gives a list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        name = self._operator_name(args)
        if name is None:
            return super().parse_args(ctx, args)
        from aicore_emu.operators.registry import as_folder, find_operator

        added: _Flags = {}
        if folder := as_folder(name):
            name, added = _with_build_flags(folder, args)
        with keep_stdout_clean("--json" in args):
            op = find_operator(name)
        taken = {flag for param in self.params for flag in param.opts} | {f"--{n}" for n in added}
        own = _own_flags(op, taken, self.repeatable)
        self.params[1:1] = _options({_PREFIX + key: flag for key, flag in own.items()} | added)
        rest = super().parse_args(ctx, args)
        for key in added:
            del ctx.params[key]
        if folder:
            ctx.params["op"] = name
        flags = {key: ctx.params.pop(_PREFIX + key) for key in own}
        typed = {key: value for key, value in flags.items() if value not in (None, (), [])}
        ctx.meta[__name__] = _by_parameter(op, typed, self.repeatable)
        return rest

    def _operator_name(self, args: list[str]) -> str | None:
        """The first word that is no flag's value. Unknown flags may or may not take one."""
        options = [param for param in self.params if hasattr(param, "is_flag")]
        takes_value = {flag: not getattr(p, "is_flag", False) for p in options for flag in p.opts}
        for before, word in zip(["", *args], args, strict=False):
            if word.startswith("-") or takes_value.get(before):
                continue
            if not before.startswith("-") or "=" in before or before in takes_value:
                return word
            from aicore_emu.files.python import split_reference
            from aicore_emu.operators.registry import as_folder, installed_name

            if split_reference(word) or installed_name(word) or as_folder(word):
                return word
        if "--help" not in args and "-h" not in args:
            raise typer.BadParameter("name an operator; `ops` lists them", param_hint="OP")
        return None


def given_params(ctx: typer.Context) -> dict[str, Any]:
    """The operator's parameters that the user typed, not yet parsed."""
    return dict(ctx.meta[__name__])


def _with_build_flags(folder: "FolderReference", args: list[str]) -> tuple[str, _Flags]:
    """They are read ahead of the others, since the build says which others there are."""
    from aicore_emu.operators.folders.references import BUILD_FLAGS

    flags: _Flags = {}
    for name, (metavar, text) in BUILD_FLAGS.items():
        flag = f"--{name}"
        values = [
            word if before == flag else word.partition("=")[2]
            for before, word in itertools.pairwise(["", *args])
            if before == flag or word.startswith(f"{flag}=")
        ]
        folder = folder.adding(name, values)
        flags[name] = list[str], typer.Option(None, flag, metavar=metavar, help=text)
    return str(folder), flags


def _own_flags(op: "Operator[Any]", taken: Collection[str], repeat: bool) -> _Flags:
    from aicore_emu.operators.params import named_parameters, parameters, plain

    named, found = named_parameters(op), _Flags()
    for each in parameters(op).values():
        flags, is_flag = each.flags, each.kind == "flag"
        # One flag sets both the launch's `saturate` and an operator's. An attribute has `--attr`.
        may_yield = each.name == "saturate" or each.named
        if not each.has_own_flag or (may_yield and any(flag in taken for flag in flags)):
            continue
        default = flags[not each.default][2:] if is_flag else plain(each.default)
        option = typer.Option(
            None,
            "/".join(flags),
            metavar=None if is_flag else each.kind if "|" in each.kind else each.kind.upper(),
            help=each.help + ("" if default is None else f"  [default: {default}]"),
            show_default=False,
        )
        kind: Any = bool if is_flag else str
        found[each.name] = list[kind] if repeat or each.name in named else kind, option
    for aspect in (aspect for aspect in named if aspect not in found):
        metavar, text = _NAMED_HELP.get(aspect, ("NAME=VALUE", ""))
        found[aspect] = list[str], typer.Option(None, f"--{aspect}", metavar=metavar, help=text)
    return found


def _by_parameter(op: "Operator[Any]", typed: dict[str, Any], repeat: bool) -> dict[str, Any]:
    """`--shape x=...` and its like go to the parameters that they name."""
    from aicore_emu.operators.params import find_named, named_parameters, parameters

    named = named_parameters(op)
    given = {key: value for key, value in typed.items() if key not in named}
    for aspect in (aspect for aspect in named if aspect in typed):
        for text in typed[aspect]:
            name, value = split_name(text)
            if name is None and aspect not in parameters(op):
                raise EmulatorError(f"--{aspect} takes NAME=VALUE, not {text!r}")
            key = aspect if name is None else find_named(op, aspect, name)
            if repeat:
                given[key] = [*given.get(key, ()), value]
            elif name is None:
                given[key] = value
            else:
                add_once(given, key, value, f"--{aspect}")
    return given


def _options(flags: _Flags) -> list[Any]:
    """Typer builds options only from a function's signature, so make one up."""

    def holder() -> None: ...

    signature = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind | None
        )
        for name, (kind, option) in flags.items()
    ]
    holder.__signature__ = inspect.Signature(signature)  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command()(holder)
    return typer.main.get_command(app).params
