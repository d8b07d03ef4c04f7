"""The flags that read a tiling from a file, such as a device's dump, and write one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aicore_emu.cli import options
from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.cases.dump import Dump
    from aicore_emu.operators.definition import Operator

tiling = options.file_option(
    "--tiling",
    help="Take the tiling from a file, such as a device's dump. Needs --tiling-key and --soc.",
)
tiling_key = click.option(
    "--tiling-key", type=click.IntRange(0), metavar="KEY", help="The file's tiling key."
)
block_dim = click.option(
    "--block-dim", type=int, metavar="N", help="The file's block dim. By default, its core count."
)
tiling_form = click.option(
    "--tiling-form", metavar="FORM", help="bin, hex, int64, int32 or header, if in doubt."
)
tiling_struct = click.option(
    "--tiling-struct", metavar="NAME", help="The file's struct, if a key has several."
)
save = options.file_option("--save", help="Write the tiling's bytes to a .bin or .hex file.")


def read_dump(
    op: "Operator[Any]",
    file: Path | None,
    *,
    soc: str | None,
    cores: int | None,
    ub_size: int | None,
    key: int | None,
    block_dim: int | None,
    form: str | None,
    struct: str | None,
) -> "Dump | None":
    from aicore_emu import chips
    from aicore_emu.cases.dump import Dump
    from aicore_emu.headers.forms import check_form

    if file is None:
        if any(each is not None for each in (key, block_dim, form, struct)):
            raise EmulatorError(
                "--tiling-key, --block-dim, --tiling-form and --tiling-struct describe a --tiling "
                "file; to change a strategy's tiling, use --set"
            )
        return None
    if soc is None:
        raise EmulatorError("--tiling needs --soc, since a key's meaning depends on the chip")
    if key is None:
        raise EmulatorError("--tiling needs --tiling-key, which a tiling's bytes do not hold")
    chip = chips.soc(soc, cores=cores, ub_size=ub_size)
    known = check_form(form.lower()) if form else None
    return Dump.read(op, chip, file, key, block_dim=block_dim, form=known, struct=struct)
