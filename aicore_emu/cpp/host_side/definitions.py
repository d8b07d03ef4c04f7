"""What an OpDef declares."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Presence(StrEnum):
    REQUIRED = "required"
    OPTIONAL = "optional"
    DYNAMIC = "dynamic"
    """A list of tensors."""


@dataclass(frozen=True)
class TensorDefinition:
    name: str
    presence: Presence
    dtypes: tuple[str, ...]
    """One for each column, as in `DT_FLOAT16`. `DataTypeList` and `Follow` are spelt out."""
    formats: tuple[str, ...]
    """One for each column, as in `FORMAT_ND`."""
    value_dependent: bool = False
    """Whether the tiling or the inference is declared to read its values."""
    shape_follows: str | None = None
    """The input whose shape an output has, by `Follow`."""
    initial_values: tuple[float, ...] = ()
    """For each column, what `InitValue` has an output filled with before the launch."""
    has_computed_shape: bool = False
    """Whether only the kernel knows how much of an output it fills."""


@dataclass(frozen=True)
class AttributeDefinition:
    name: str
    type: str
    """Bool, Int, Float, String, ListBool, ListInt, ListFloat or ListListInt."""
    required: bool
    default: Any = None
    """None where the OpDef gives none. Lists are tuples."""


@dataclass(frozen=True)
class ChipConfig:
    """One `AddConfig`. Its tensors are the OpDef's, with what the config says instead."""

    inputs: tuple[TensorDefinition, ...]
    outputs: tuple[TensorDefinition, ...]
    settings: Mapping[str, str]
    """From `ExtendCfgInfo`."""

    @property
    def op_file(self) -> str | None:
        """The kernel's file, without its suffix."""
        return self.settings.get("opFile.value")


@dataclass(frozen=True)
class OpDefinition:
    op_type: str
    inputs: tuple[TensorDefinition, ...]
    outputs: tuple[TensorDefinition, ...]
    attributes: tuple[AttributeDefinition, ...]
    configs: Mapping[str, ChipConfig]
    """By the name given to `AddConfig`, such as `ascend910b`."""
    file: str = ""
    """Where its `OP_ADD` stands."""
    has_tiling: bool = False
    infers_shapes: bool = False
    infers_dtypes: bool = False
