"""How a row differs from its baseline, by cause."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.strict_json import strict
from aicore_emu.sweeps.messages import mismatch_text, without_numbers
from aicore_emu.sweeps.rows import Row, fault_messages
from aicore_emu.tiling.library import with_words_named
from aicore_emu.tiling.text import field_text

CAUSES = {
    "faults": "New faults",
    "values": "Wrong values",
    "refusals": "New refusals",
    "template": "Template",
    "fields": "Fields",
    "block-dim": "Block dim",
    "ub": "UB use",
    "warnings": "New warnings",
    "time": "Slower",
}
"""What may fail a regression test, with its heading."""
CRASHES = {"crashes": "Crashes"}
"""A crash always fails, and no baseline accepts one."""
GAINS = {"faster": "Faster", "fixed": "Fixed"}
DEFAULT_FAIL_ON = ("faults", "values", "refusals", "template", "fields", "block-dim")
_SPELLINGS = {"blockdim": "block-dim", "block_dim": "block-dim", "ub-use": "ub"}


class Change(NamedTuple):
    cause: str
    what: str
    """The same for all cases that changed in this way."""
    detail: str


def parse_causes(given: str | Iterable[str] | None) -> frozenset[str]:
    """Names, perhaps joined by commas. `all`, `none` and `default` stand for several."""
    if given is None:
        return frozenset(DEFAULT_FAIL_ON)
    sets = {"all": CAUSES, "none": (), "default": DEFAULT_FAIL_ON} | {c: (c,) for c in CAUSES}
    found: set[str] = set()
    if not isinstance(given, Iterable):
        raise EmulatorError(f"fail_on takes the names of causes, not {given!r}")
    text = given if isinstance(given, str) else ",".join(map(str, given))
    for word in re.findall(r"[^,\s]+", text.lower()):
        name = f"{word}s" if f"{word}s" in sets else _SPELLINGS.get(word, word)
        if name not in sets:
            raise EmulatorError(f"there is no cause {word}; {suggest(word, sets)}")
        found.update(sets[name])
    return frozenset(found)


def same_clock(old: Row, new: Row) -> bool:
    """A calibration is spelt `name@digest`, and its name does not matter."""
    before, after = (row.get("calibration", "").rpartition("@")[2] for row in (old, new))
    return before == after


def find_changes(old: Row, new: Row, tolerance: float) -> Iterator[Change]:
    if not new["ok"]:
        if old["ok"] or new.get("crashed"):
            cause = "crashes" if new.get("crashed") else "refusals"
            yield Change(cause, without_numbers(new["why"]), new["why"])
        return
    yield from _new_problems(old, new)
    if not old["ok"]:
        yield Change("fixed", "no longer refused", f"was: {old.get('why')}")
        return
    yield from _tiling(old, new)
    if old.get("ub_used", new.get("ub_used")) != new.get("ub_used", old.get("ub_used")):
        what = "more" if new["ub_used"] > old["ub_used"] else "less"
        yield Change("ub", what, f"{old['ub_used']:,} -> {new['ub_used']:,} B")
    timed = old.get("us") and new.get("us") and same_clock(old, new)
    if timed and abs(change := new["us"] / old["us"] - 1) > tolerance:
        detail = f"predicted {old['us']:,.2f} -> {new['us']:,.2f} us ({change:+.1%})"
        yield Change("time" if change > 0 else "faster", new["template"], detail)


def _new_problems(old: Row, new: Row) -> Iterator[Change]:
    for cause, severity in (("faults", "error"), ("warnings", "warning")):
        before = fault_messages(old, severity)
        for kind, message in fault_messages(new, severity).items():
            if kind not in before:
                yield Change(cause, kind, message)
    if new.get("mismatches", {}).keys() - old.get("mismatches", {}).keys():
        yield Change("values", ", ".join(new["mismatches"]), mismatch_text(new))
    if not fault_messages(new):  # one fault may hide another
        for kind, message in fault_messages(old).items():
            yield Change("fixed", kind, f"was: {message}")
        if old.get("mismatches") and not new.get("mismatches"):
            yield Change("fixed", "wrong values", f"was: {mismatch_text(old)}")


def _tiling(old: Row, new: Row) -> Iterator[Change]:
    def differs(key: str) -> bool:
        return old.get(key, new[key]) != new[key]

    if differs("template") or differs("tiling_key"):
        keys = f"key {old.get('tiling_key')} -> {new['tiling_key']}"
        yield Change("template", f"{old.get('template', '?')} -> {new['template']}", keys)
    if differs("fields") or differs("workspace"):
        after = {**new["fields"], "workspace": new["workspace"]}
        before = {**old.get("fields", after), "workspace": old.get("workspace", new["workspace"])}
        before = strict(with_words_named(before, after))
        changed = [name for name in before | after if before.get(name, 0) != after.get(name, 0)]
        if changed:
            values = (
                f"{name} {field_text(before.get(name, 0))} -> {field_text(after.get(name, 0))}"
                for name in changed
            )
            yield Change("fields", ", ".join(sorted(changed)), ", ".join(values))
    if differs("block_dim"):
        what = "more cores" if new["block_dim"] > old["block_dim"] else "fewer cores"
        yield Change("block-dim", what, f"{old['block_dim']} -> {new['block_dim']}")
