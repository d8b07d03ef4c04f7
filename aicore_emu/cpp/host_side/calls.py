"""One case, as host code is given it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np


class HostTensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    """As in `DT_FLOAT16`."""
    format: str = "FORMAT_ND"
    data: np.ndarray | None = None
    """Its values, in its dtype, where the host reads them."""


class HostCall(NamedTuple):
    """For each tensor of the OpDef, in order, its instances: none if it is left out."""

    inputs: Sequence[Sequence[HostTensor]]
    outputs: Sequence[Sequence[HostTensor]]
    """For inference, what is not yet known may be `()` and `DT_UNDEFINED`."""
    attributes: Mapping[str, Any]
    """By name. One that is left out has its default."""
