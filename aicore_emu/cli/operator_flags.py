"""Commands that take an operator, and so also the flags that its params dataclass defines."""

import itertools
from collections.abc import Collection
from copy import copy
from typing import TYPE_CHECKING, Any

import click

from aicore_emu.cli import dump_flags, options
from aicore_emu.cli.options import add_once, keep_stdout_clean, split_name
from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.operators.definition import Operator
    from aicore_emu.operators.folders.references import FolderReference

_PREFIX = "param_"
_Flags = dict[str, click.Option]
"""By the name of the parameter, or of the aspect, that each sets."""
_NAMED_HELP = {
    "attr": ("NAME=VALUE", "An attribute, whatever it is called."),
    "format": ("NAME=FORMAT", "The format of one tensor, such as NCHW."),
    "values": ("NAME=1,2", "The values of an input that the tiling reads."),
    "alias": ("OUTPUT=INPUT", "Give an output the memory of an input."),
}

one_case = options.together(
    *(options.op, options.soc, options.cores, options.ub_size, options.strategy, options.settings),
    *(dump_flags.tiling, dump_flags.tiling_key, dump_flags.block_dim),
    *(dump_flags.tiling_form, dump_flags.tiling_struct),
)
"""What `Request.from_flags` reads from the context."""


class OperatorCommand(click.Command):
    """Finds the operator among the arguments first, then parses with its flags added."""

    repeatable = False
    """Whether each of those flags gives a list."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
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
        # A copy takes them, since this command may be run again with another operator.
        ctx.command = command = copy(self)
        command.params = [self.params[0], *own.values(), *added.values(), *self.params[1:]]
        rest = click.Command.parse_args(command, ctx, args)
        if folder:
            ctx.params["op"] = name
        flags = {key: ctx.params.pop(_PREFIX + key) for key in own}
        typed = {key: value for key, value in flags.items() if value not in (None, ())}
        ctx.meta[__name__] = _by_parameter(op, typed, self.repeatable)
        return rest

    def _operator_name(self, args: list[str]) -> str | None:
        """The first word that is no flag's value. Unknown flags may or may not take one."""
        known = [param for param in self.params if isinstance(param, click.Option)]
        takes_value = {flag: not option.is_flag for option in known for flag in option.opts}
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
            raise click.BadParameter("name an operator; `ops` lists them", param_hint="OP")
        return None


def given_params(ctx: click.Context) -> dict[str, Any]:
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
        flags[name] = click.Option(
            [flag], multiple=True, expose_value=False, metavar=metavar, help=text
        )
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
        found[each.name] = click.Option(
            ["/".join(flags), _PREFIX + each.name],
            default=None,
            multiple=repeat or each.name in named,
            metavar=None if is_flag else each.kind if "|" in each.kind else each.kind.upper(),
            help=each.help + ("" if default is None else f"  [default: {default}]"),
            show_default=False,
        )
    for aspect in (aspect for aspect in named if aspect not in found):
        metavar, text = _NAMED_HELP.get(aspect, ("NAME=VALUE", ""))
        found[aspect] = click.Option(
            [f"--{aspect}", _PREFIX + aspect], multiple=True, metavar=metavar, help=text
        )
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
