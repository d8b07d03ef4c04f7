"""A space for `tune` from fields that the user names, with their ranges or formulas."""

import ast
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aicore_emu import chips
from aicore_emu.cases.request import make_case
from aicore_emu.errors import EmulatorError, suggest, unless_refused
from aicore_emu.operators.definition import Case, Strategy
from aicore_emu.operators.sweeping import Space
from aicore_emu.sweeps import expressions
from aicore_emu.tiling import Scalar, Tiling
from aicore_emu.tiling.tiling import BESIDE_STRUCT

OF_CHIP = ("soc.cores", "soc.ub_size")
"""The strategy is asked again for a chip with so much, and so keeps its fields consistent."""

_NUMBER = r"\s*(-?(?:0|[1-9][0-9]{0,19}))\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::\s*(x?){_NUMBER})?")
_MOST_VALUES = 2**40
_FORMS = (
    "LOW..HIGH, LOW..HIGH:STEP, LOW..HIGH:xFACTOR, a list as 1,2,4, or a formula of fields such as "
    "ceil_div(total, block_dim)"
)


@dataclass(frozen=True)
class Variations:
    ranges: Mapping[str, Sequence[int]] = field(default_factory=dict)
    formulas: Mapping[str, ast.expr] = field(default_factory=dict)
    """Computed in this order, after the ranges have been applied."""

    def __bool__(self) -> bool:
        return bool(self.ranges or self.formulas)

    @classmethod
    def parse(cls, texts: Sequence[str]) -> "Variations":
        """From `FIELD=VALUES`."""
        ranges: dict[str, Sequence[int]] = {}
        formulas: dict[str, ast.expr] = {}
        for text in texts:
            name, _, values = map(str.strip, text.partition("="))
            if name in ranges or name in formulas:
                raise EmulatorError(f"--vary names {name} twice")
            if not (name and values):
                raise EmulatorError(f"--vary takes FIELD= and then {_FORMS}; not {text!r:.80}")
            if (listed := _values(name, values)) is not None:
                ranges[name] = listed
            elif name in OF_CHIP:
                raise EmulatorError(f"{name} takes a range or a list, not {values!r:.80}")
            else:
                formulas[name] = _formula(name, values)
        return cls(ranges, formulas)

    def space(self, start: Case[Any], strategy: Strategy | None) -> Space:
        """Refuses a field that the starting tiling lacks, and more of a chip than there is."""
        read = [name for formula in self.formulas.values() for name in _fields_in(formula)]
        for name in (*self.ranges, *self.formulas, *read):
            has = _value_of(start, name)
            if name in OF_CHIP and name in self.ranges:
                values = self.ranges[name]
                if not 1 <= values[0] <= values[-1] <= has:
                    raise EmulatorError(f"{name} can be from 1 to {has} on the {start.soc.name}")
        return Space(knobs=self.ranges, build=partial(self._build, start, strategy))

    def _build(self, start: Case[Any], strategy: Strategy | None, /, **chosen: int) -> Tiling:
        case = start
        if less := {n.removeprefix("soc."): chosen.pop(n) for n in OF_CHIP if n in chosen}:
            case = make_case(start.operator, chips.soc(start.soc, **less), start.params, strategy)
        case = case.with_tiling(case.tiling.replace(**chosen))
        for name, formula in self.formulas.items():
            value = _computed(name, formula, case)
            case = case.with_tiling(case.tiling.replace(**{name: value}))
        return case.tiling


def _values(name: str, text: str) -> Sequence[int] | None:
    """In ascending order; None for what is no range and no list."""
    if all(re.fullmatch(_NUMBER, word) for word in text.split(",")):
        return sorted(set(map(int, text.split(","))))
    if not (found := _RANGE.fullmatch(text)):
        return None
    low, high, is_factor, step = int(found[1]), int(found[2]), found[3], int(found[4] or 1)
    if low > high or step < 1 or (is_factor and (step < 2 or low < 1)):
        raise EmulatorError(f"the range {text} of {name} does not rise from its start to its end")
    if is_factor:
        return [value for n in range(high.bit_length()) if (value := low * step**n) <= high]
    if (high - low) // step >= _MOST_VALUES:
        raise EmulatorError(f"the range {text} of {name} has too many values; give it a :STEP")
    return range(low, high + 1, step)


def _formula(name: str, text: str) -> ast.expr:
    with unless_refused():
        formula = expressions.parse(text)
        if not isinstance(formula, (ast.Tuple, ast.List)):
            return formula
    raise EmulatorError(f"--vary {name}= takes {_FORMS}; not {text!r:.80}")


def _fields_in(formula: ast.expr) -> list[str]:
    return sorted(expressions.names_in(formula))


def _computed(name: str, formula: ast.expr, case: Case[Any]) -> int:
    fields = {each: _value_of(case, each) for each in _fields_in(formula)}
    try:
        return operator.index(expressions.value_of(formula, fields))
    except ZeroDivisionError:
        raise EmulatorError(f"the formula of {name} divides by zero") from None
    except expressions.UNDEFINED:
        raise EmulatorError(f"the formula of {name} gives no integer that a field holds") from None


def _value_of(case: Case[Any], name: str) -> int:
    if name in OF_CHIP:
        return int(getattr(case.soc, name.removeprefix("soc.")))
    if name in BESIDE_STRUCT:
        return int(getattr(case.tiling, name))
    data = case.tiling.data
    numbers = [f.name for f in data.layout.leaves() if isinstance(f.type, Scalar) and not f.shape]
    known = [*(each for each in numbers if isinstance(data[each], int)), *BESIDE_STRUCT, *OF_CHIP]
    if name not in known:
        raise EmulatorError(f"{data.layout.name} has no integer {name}; {suggest(name, known)}")
    return int(data[name])
