"""A folder's `tests/assets/golden.py` and `input.py`, and how their functions are called."""

import inspect
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, EmulatorError, NoReference
from aicore_emu.files.python import load_module
from aicore_emu.operators.folders.layout import Layout, snake_case
from aicore_emu.operators.folders.texts import read_text
from aicore_emu.operators.hooks import call_user_code
from aicore_emu.operators.names import letters
from aicore_emu.operators.tolerance import Tolerance

GOLDEN, INPUT = Path("tests/assets/golden.py"), Path("tests/assets/input.py")
_MAKES_INPUTS = re.compile("__input__|customize_inputs")


class GoldenCall(NamedTuple):
    inputs: Sequence[Any]
    """In the OpDef's order: an array, a list of them, or None for one that is left out."""
    attributes: Mapping[str, Any]
    context: Mapping[str, Any]
    """What else a function may take by keyword, such as `output_dtypes`."""


@dataclass(frozen=True)
class Golden:
    """Nothing is imported before it is needed, and an edited file is imported again."""

    layout: Layout

    @property
    def file(self) -> Path:
        return self.layout.folder.path / GOLDEN

    def outputs(self, call: GoldenCall) -> list[Any]:
        """In the OpDef's order."""
        result = _call(GOLDEN, self.function(), call)
        return list(result) if isinstance(result, list | tuple) else [result]

    def function(self) -> Callable[..., Any]:
        module = _load(self.file)
        found = self._named(module, "__golden__") or getattr(self._spec(module), "golden", None)
        found = found or self._by_usual_name(module)
        if found is None:
            raise NoReference(
                f'{GOLDEN} names no function for {self.layout.op_type} in __golden__["kernel"]'
            )
        return found

    def adjusted_inputs(self, call: GoldenCall, seed: int) -> Sequence[Any]:
        """Random inputs as the folder wants them, as with indices that are in range."""
        files = [self.layout.folder.path / name for name in (INPUT, GOLDEN)]
        for file in (file for file in files if _MAKES_INPUTS.search(read_text(file))):
            module = _load(file)
            function = self._named(module, "__input__")
            if function := function or getattr(self._spec(module), "customize_inputs", None):
                with _seeded(seed):
                    made = _call(Path(file.name), function, call)
                if made is None:  # it has changed them in place
                    return call.inputs
                return made if isinstance(made, list | tuple) else [made]
        return call.inputs

    def tolerance(self, dtype: DType) -> Tolerance:
        usual = Tolerance.for_dtype(dtype)
        try:
            spec = self._spec(_load(self.file)) if self._may_state_tolerances() else None
        except (NoReference, Crash):  # which the reference reports, if it is asked for
            return usual
        table = getattr(spec, "tolerance", None)
        own = table.get(dtype.name) if isinstance(table, Mapping) else None
        if not isinstance(own, Mapping):
            return usual
        if own.get("standard") == "binary_equal":
            return Tolerance()
        if own.get("standard") == "quant" and not dtype.is_float:
            return Tolerance(atol=1)
        return usual.overridden(own.get("atol"), own.get("rtol"))

    def _may_state_tolerances(self) -> bool:
        """Most do not, and importing one may take seconds."""
        return "tolerance" in read_text(self.file)

    def _named(self, module: ModuleType, table: str) -> Any:
        by_interface = getattr(module, table, None)
        if not isinstance(by_interface, Mapping):
            return None
        return self._pick(module, by_interface.get("kernel"), table, alone_will_do=True)

    def _by_usual_name(self, module: ModuleType) -> Any:
        """Not one that is listed for another interface, which has other arguments and layouts."""
        name = f"{snake_case(self.layout.op_type)}_golden"
        found, by_interface = getattr(module, name, None), getattr(module, "__golden__", None)
        if isinstance(by_interface, Mapping) and "kernel" not in by_interface:
            for names in by_interface.values():
                if isinstance(names, Mapping) and any(v in (name, found) for v in names.values()):
                    return None
        return found

    def _spec(self, module: ModuleType) -> Any:
        """The class that newer goldens name. Its table hides the name that Python has for it."""
        return self._pick(module, vars(module).get("__spec__"), "__spec__", alone_will_do=False)

    def _pick(self, module: ModuleType, names: Any, table: str, alone_will_do: bool) -> Any:
        if not isinstance(names, Mapping):
            return None
        own = [v for op, v in names.items() if letters(str(op)) == letters(self.layout.op_type)]
        if alone_will_do and len(names) == len(self.layout.folder.op_types) == 1:
            own = list(names.values())
        if not own or callable(own[0]):
            return own[0] if own else None
        if not callable(found := getattr(module, str(own[0]), None)):
            raise Crash(f"{table} of {self.layout.op_type} names {own[0]}, which is not defined")
        return found


def _load(file: Path) -> ModuleType:
    try:
        with _needing_packages(Path(file.name)):
            return load_module(file)
    except (NoReference, Crash):
        raise
    except EmulatorError as error:
        raise Crash(str(error)) from error


@contextmanager
def _needing_packages(file: Path) -> Iterator[None]:
    """A package that is not installed is no bug of the folder's."""
    try:
        yield
    except EmulatorError as error:
        if isinstance(cause := error.__cause__, ModuleNotFoundError):
            raise NoReference(
                f"{file.name} cannot be imported, as {cause.name or cause} is not installed"
            ) from error
        raise


def _call(file: Path, function: Callable[..., Any], call: GoldenCall) -> Any:
    parameters = inspect.signature(function).parameters.values()
    kinds = [parameter.kind for parameter in parameters]
    keywords, inputs = {**call.context, **call.attributes}, list(call.inputs)
    if inspect.Parameter.VAR_KEYWORD not in kinds:
        keywords = {p.name: keywords[p.name] for p in parameters if p.name in keywords}
    places = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        # The function need not know the optional inputs that come last.
        known = sum(name not in call.attributes for name in places)
        while len(inputs) > known and inputs[-1] is None:
            inputs.pop()
    for name in places[: len(inputs)]:
        keywords.pop(name, None)
    with _needing_packages(file), np.errstate(all="ignore"):
        return call_user_code(file.name, lambda: function(*inputs, **keywords))


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Input functions draw from the global generators."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
