"""The command line. A command is one module with a Click `command`, listed in `COMMANDS`.

A command's module imports NumPy and the emulator inside its function, so that `--help` is quick.
"""

import atexit
import gc
import sys
from bdb import BdbQuit
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from importlib import import_module

import click

from aicore_emu.cli.interrupts import prompt_interrupts
from aicore_emu.cli.options import Group
from aicore_emu.cli.progress import log_to_stderr
from aicore_emu.defaults import package_version
from aicore_emu.errors import Crash, EmulatorError, KernelFault

_OBJECTS_BETWEEN_COLLECTIONS = 400_000
"""More than loading the emulator makes."""
COMMANDS = (
    "run",
    "exec",
    "check",
    "test",
    "tile",
    "estimate",
    "calibrate",
    "explore",
    "sweep",
    "regress",
    "compare",
    "tune",
    "tiling-data",
    "socs",
    "ops",
)
GOOD, FOUND, REFUSED, INTERRUPTED = 0, 1, 2, 130


_HELP = """Run Ascend AI Core kernels and their tilings on a CPU.

Exit status: 0 good; 1 a fault, crash or mismatch was found; 2 the request was refused.
"""


def _print_version(ctx: click.Context, option: click.Parameter, asked: bool) -> None:
    if asked:
        print(package_version())
        ctx.exit()


def build_app(commands: Sequence[str] = COMMANDS) -> click.Group:
    version = click.Option(
        ["--version"],
        is_flag=True,
        expose_value=False,
        callback=_print_version,
        help="Print the version.",
    )
    settings = {
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    }
    app = Group(help=_HELP, no_args_is_help=False, params=[version], context_settings=settings)
    for name in commands:
        app.add_command(import_module(f"{__name__}.{name.replace('-', '_')}").command, name)
    return app


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command line, and return its exit status."""
    if argv is None:
        # Most objects of a command live to its end, so looking for cycles often only costs time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    args = list(sys.argv[1:] if argv is None else argv)
    give_up = partial(_fail, "interrupted", INTERRUPTED, args, "")
    try:
        with log_to_stderr(), prompt_interrupts(give_up) if argv is None else nullcontext():
            app = build_app(args[:1] if args and args[0] in COMMANDS else COMMANDS)
            status = app(args or ["--help"], "aicore-emu", standalone_mode=False)
    except KernelFault as fault:
        return _fail(str(fault), FOUND, args, prefix="")
    except Crash as crash:
        return _fail(str(crash), FOUND, args, prefix="crash: ")
    except EmulatorError as error:
        return _fail(str(error), REFUSED, args)
    except click.ClickException as error:
        return _fail(error.format_message(), REFUSED, args)
    except OSError as error:  # a name too long, a folder that may not be entered, a full disk
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}", REFUSED, args)
    except MemoryError:
        return _fail("the host ran out of memory; try a smaller shape", REFUSED, args)
    except (KeyboardInterrupt, click.Abort, BdbQuit):
        status = INTERRUPTED
    return _fail("interrupted", status, args, "") if status == INTERRUPTED else status or GOOD


def _fail(message: str, status: int, args: list[str], prefix: str = "error: ") -> int:
    print(prefix + message, file=sys.stderr)
    if "--json" in args:
        from aicore_emu.reports.standard_output import to_json

        print(to_json({"ok": False, "error": message}))
    return status
