"""The bugs of the mutation benchmark stay in step with the sources that they are planted in."""

import ast

import pytest
from mutants import MUTANTS, ROOT, copy_sources
from mutation_trials import SUBJECTS


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_a_mutant_changes_one_line(mutant):
    before, after = (ROOT / mutant.file).read_text(encoding="utf-8"), mutant.mutated()
    pairs = zip(before.splitlines(), after.splitlines(), strict=True)
    assert sum(old != new for old, new in pairs) == 1
    assert mutant.subject in SUBJECTS
    if mutant.file.endswith(".py"):
        ast.parse(after)


def test_no_two_mutants_share_a_name():
    assert len({mutant.name for mutant in MUTANTS}) == len(MUTANTS)


def test_only_the_copy_gets_the_bug(tmp_path):
    mutant = next(each for each in MUTANTS if each.file == "kernels/arange/kernels.py")
    copy_sources(tmp_path, mutant)
    planted = (tmp_path / "aicore_kernels/arange/kernels.py").read_text(encoding="utf-8")
    assert mutant.old not in planted
    assert mutant.old in (ROOT / mutant.file).read_text(encoding="utf-8")
