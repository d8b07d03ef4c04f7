"""Commands that take an operator, and so also the flags that its params dataclass defines."""

import inspect
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from aicore_emu.cli.options import keep_stdout_clean

if TYPE_CHECKING:
    from aicore_emu.operators.params import Parameter

_PREFIX = "param_"


class OperatorCommand(TyperCommand):
    """Finds the operator among the arguments first, then parses with its flags added."""

    repeatable = False
    """Whether each of those flags gives a list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if (name := self._operator_name(args)) is not None:
            from aicore_emu.operators.params import parameters
            from aicore_emu.operators.registry import find_operator

            with keep_stdout_clean("--json" in args):
                own = parameters(find_operator(name)).values()
            taken = {flag for param in self.params for flag in param.opts}
            # One flag sets both the launch's `saturate` and an operator's.
            added = [each for each in own if each.name != "saturate" or "--saturate" not in taken]
            self.params[1:1] = _options(added, self.repeatable)
        rest = super().parse_args(ctx, args)
        flags = {key: ctx.params.pop(key) for key in list(ctx.params) if key.startswith(_PREFIX)}
        typed = {key: value for key, value in flags.items() if value not in (None, (), [])}
        ctx.meta[__name__] = {key.removeprefix(_PREFIX): value for key, value in typed.items()}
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
            from aicore_emu.operators.registry import installed_name

            if split_reference(word) or installed_name(word):
                return word
        if "--help" not in args and "-h" not in args:
            raise typer.BadParameter("name an operator; `ops` lists them", param_hint="OP")
        return None


def given_params(ctx: typer.Context) -> dict[str, Any]:
    """The operator's parameters that the user typed, not yet parsed."""
    return dict(ctx.meta[__name__])


def _options(own: Collection["Parameter"], repeat: bool) -> list[Any]:
    """Typer builds options only from a function's signature, so make one up."""
    from aicore_emu.operators.params import plain

    def holder() -> None: ...

    signature = []
    for each in own:
        flags, is_flag = each.flags, each.kind == "flag"
        default = flags[not each.default][2:] if is_flag else plain(each.default)
        option = typer.Option(
            None,
            "/".join(flags),
            metavar=None if is_flag else each.kind if "|" in each.kind else each.kind.upper(),
            help=each.help + ("" if default is None else f"  [default: {default}]"),
            show_default=False,
        )
        kind: Any = bool if is_flag else str
        signature.append(
            inspect.Parameter(
                _PREFIX + each.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option,
                annotation=(list[kind] if repeat else kind) | None,
            )
        )
    holder.__signature__ = inspect.Signature(signature)  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command()(holder)
    return typer.main.get_command(app).params
