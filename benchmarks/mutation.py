"""Plants each bug of mutants.py in a copy of the sources, and counts those that each search finds.

The exit status is 1 if a search or a witness finds a fault in an original.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from mutants import MUTANTS, Mutant, copy_sources
from mutation_trials import SEARCHES

TRIALS = Path(__file__).with_name("mutation_trials.py")
WITNESS = "witness"


class Results:
    """The outcome of each trial. Those that the journal already has are not run again."""

    def __init__(self, journal: Path, seconds: float, seed: int) -> None:
        self.journal, self.settings = journal, {"seconds": seconds, "seed": seed}
        lines = journal.read_text(encoding="utf-8").splitlines() if journal.exists() else []
        self.rows = {
            (row["of"], row["trial"]): row
            for row in map(json.loads, lines)
            if self.settings.items() <= row.items()
        }

    def found(self, name: str, trial: str) -> str | None:
        return self.rows[name, trial]["found"]

    def run(self, subject: str, mutant: Mutant | None, trials: Mapping[str, object]) -> None:
        name = mutant.name if mutant else subject
        trials = {label: each for label, each in trials.items() if (name, label) not in self.rows}
        if not trials:
            return
        with tempfile.TemporaryDirectory() as folder:
            copy_sources(Path(folder), mutant)
            path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
            printed = subprocess.run(
                [
                    sys.executable,
                    TRIALS,
                    json.dumps({"subject": subject, "trials": trials} | self.settings),
                ],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": path},
                stdout=subprocess.PIPE,
                check=True,
            ).stdout
        for outcome in map(json.loads, printed.splitlines()):
            row = self.rows[name, outcome["trial"]] = {"of": name} | self.settings | outcome
            with self.journal.open("a", encoding="utf-8") as stream:
                print(json.dumps(row), file=stream)

    def show(self, name: str, trials: Sequence[str]) -> None:
        cells = [
            f"{trial} {self.rows[name, trial]['took']} s" if self.found(name, trial) else ""
            for trial in trials
        ]
        print(f"{name:48}", *(f"{cell:16}" for cell in cells), flush=True)


def try_mutants(results: Results, mutants: Sequence[Mutant], searches: Sequence[str]) -> None:
    changed = []
    for mutant in mutants:
        results.run(mutant.subject, mutant, {WITNESS: mutant.witness})
        if results.found(mutant.name, WITNESS):
            changed.append(mutant.name)
            results.run(mutant.subject, mutant, dict(zip(searches, searches, strict=True)))
            results.show(mutant.name, searches)
        else:
            print(f"{mutant.name:48} passes its witness, and is not counted", flush=True)
    print(f"\n{len(changed)} of {len(mutants)} mutants change behaviour.")
    for search in searches if changed else ():
        count = sum(bool(results.found(name, search)) for name in changed)
        print(f"{search} finds {count} ({count / len(changed):.0%}).")


def originals_are_sound(
    results: Results, mutants: Sequence[Mutant], searches: Sequence[str]
) -> bool:
    sound = True
    for subject in dict.fromkeys(mutant.subject for mutant in mutants):
        trials = {mutant.bug: mutant.witness for mutant in mutants if mutant.subject == subject}
        trials |= {search: search for search in searches if search == "explore"}
        results.run(subject, None, trials)
        for trial in trials:
            if found := results.found(subject, trial):
                print(f"The original {subject} fails {trial}: {found}")
                sound = False
    if sound:
        print("Nothing is found in the originals.")
    return sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="Only the mutants whose names hold one of these.")
    add("--seconds", type=float, default=60, help="For each search of each mutant.")
    add("--seed", type=int, default=0)
    add("--searches", nargs="*", choices=SEARCHES, default=list(SEARCHES))
    add("--journal", type=Path, help="Keep the outcomes in this file, and resume from it.")
    options = parser.parse_args()
    mutants = [each for each in MUTANTS if any(part in each.name for part in options.names or [""])]
    if not mutants:
        parser.error("no mutant has such a name")
    with tempfile.TemporaryDirectory() as folder:
        journal = options.journal or Path(folder, "journal.jsonl")
        results = Results(journal, options.seconds, options.seed)
        try_mutants(results, mutants, options.searches)
        return 0 if originals_are_sound(results, mutants, options.searches) else 1


if __name__ == "__main__":
    sys.exit(main())
