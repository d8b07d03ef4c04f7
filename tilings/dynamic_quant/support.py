"""What each family of chips offers."""

from aicore_emu.chips import DEFAULT_PARTS, DEFAULT_SOC, Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_tilings.dynamic_quant.params import MODES, X_DTYPES, Y_DTYPES, Params

MAX_GROUPS = 1024

_OFFERS: dict[Family, dict[str, tuple[object, ...]]] = {
    Family.A2: {"mode": ("pertoken",), "dtype": X_DTYPES, "dst_dtype": (DType.int8, DType.int4)},
    Family.A950: {"mode": MODES, "dtype": X_DTYPES, "dst_dtype": Y_DTYPES},
    Family.P310: {"mode": ("pertoken",), "dtype": (DType.float16,), "dst_dtype": (DType.int8,)},
}


def _lacks(family: Family, params: Params) -> list[str]:
    return [
        f"{name} {getattr(params, name)}"
        for name, offered in _OFFERS[family].items()
        if getattr(params, name) not in offered
    ]


def default_soc(params: Params) -> str | None:
    """A 950 for the modes and dtypes that only that family has; None where the default serves."""
    return DEFAULT_PARTS[Family.A950].name if _lacks(Family.A2, params) else None


def check_support(soc: Chip, params: Params) -> None:
    """Refuse what no tiling could make this chip's kernels do."""
    if lacking := _lacks(soc.family, params):
        raise EmulatorError(
            f"DynamicQuant on {soc.name} has no {' and no '.join(lacking)}; "
            f"{default_soc(params) or DEFAULT_SOC} has"
        )
    if soc.family is Family.P310:
        if params.row_length % 32:
            raise EmulatorError(
                f"on {soc.name} the last dim must be a multiple of 32, not {params.row_length}; "
                f"{default_soc(params) or DEFAULT_SOC} takes any"
            )
    elif params.experts > MAX_GROUPS:
        raise EmulatorError(f"there may be at most {MAX_GROUPS} groups, not {params.groups}")
    if soc.family is Family.A950:
        # The bound applies after rounding to float32, whose step above 32768 is 2^-8.
        if not -(2.0**-150) <= params.dst_type_max <= 32768 + 2.0**-9:
            raise EmulatorError(f"dst_type_max must be from 0 to 32768, not {params.dst_type_max}")
    elif params.row_length == 0:
        raise EmulatorError(f"on {soc.name} the last dim may not be 0")
