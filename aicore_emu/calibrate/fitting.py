"""Moving a few constants until predictions meet measurements, and finding the error left."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from aicore_emu.calibrate.measurements import Measurement
from aicore_emu.chips import Family
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.machine.threads import usable_cpus
from aicore_emu.runtime.accuracy import measured_options
from aicore_emu.runtime.execute import dry_run, has_error
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.timing.calibration import Accuracy, Calibration
from aicore_emu.timing.constants import CONSTANTS, Origin
from aicore_emu.timing.predict import replay_launch
from aicore_emu.timing.recorder import Recording

_log = logging.getLogger("aicore_emu")
_PULL = 0.03
"""Moving a constant by a factor of e counts as much as this relative error in one row."""
_OUTLIER = 0.1
"""Relative errors beyond this count by their size, not by its square."""
_REACH = np.log(30)
_STEP = 0.02
_ROUNDS = 12


class _Sample(NamedTuple):
    measurement: Measurement
    recording: Recording


Predict = Callable[[Sequence[_Sample], Calibration], np.ndarray]


def calibrate(
    measurements: Sequence[Measurement],
    base: Calibration,
    name: str,
    constants: Collection[str] = (),
    folds: int = 5,
) -> Calibration:
    """Fit `constants`, or else those whose origin is FITTED, for each family that was measured."""
    for unknown in set(constants) - CONSTANTS[Family.A2].keys():
        known = CONSTANTS[Family.A2]
        raise EmulatorError(f"there is no constant {unknown}; {suggest(unknown, known)}")
    by_family: dict[Family, list[_Sample]] = defaultdict(list)
    for measurement in measurements:
        by_family[measurement.case.soc.family].append(_record(measurement))
    changes = dict(base.changes)
    accuracy = [entry for entry in base.accuracy if entry.family not in by_family]
    with ThreadPoolExecutor(usable_cpus()) as pool:

        def errors(samples: Sequence[_Sample], calibration: Calibration) -> np.ndarray:
            return np.array(list(pool.map(lambda s: _log_ratio(s, calibration), samples)))

        for family, samples in by_family.items():
            _log.info("fitting the %s family to %d measurements", family, len(samples))
            fit = _Fit(family, base, list(constants) or _default_constants(family), errors)
            fitted = fit.to(samples)
            changes[family] = fitted.changes[family]
            held_out = fit.cross_validate(samples, folds)
            accuracy += _accuracy(samples, errors(samples, fitted), held_out)
    return Calibration(name=name, changes=changes, accuracy=tuple(accuracy), fresh=base.fresh)


def _default_constants(family: Family) -> list[str]:
    fitted = [name for name, each in CONSTANTS[family].items() if each.origin is Origin.FITTED]
    return [*fitted, "warm_launch_us"]


def _record(measurement: Measurement) -> _Sample:
    result = dry_run(measurement.case, LaunchOptions(dry=True, clock=True))
    if has_error(result.faults):
        problem = result.faults[0].message
        raise EmulatorError(f"{measurement.where}: the dry run failed: {problem}")
    assert result.launch.recording is not None
    return _Sample(measurement, result.launch.recording)


def _log_ratio(sample: _Sample, calibration: Calibration) -> float:
    replayed, launch_us = replay_launch(sample.recording, sample.measurement.l2, calibration)
    us = launch_us + replayed.tracks["end"].max() / sample.recording.soc.frequency_mhz
    return float(np.log(us / sample.measurement.us))


class _Fit(NamedTuple):
    """Constants move by factors, so they stay positive and none outweighs another."""

    family: Family
    base: Calibration
    names: list[str]
    errors: Predict

    def to(self, samples: Sequence[_Sample]) -> Calibration:
        usual = self.errors(samples, self.base)
        names = [
            name
            for name in self.names
            if (self.errors(samples, self._moved([name], np.ones(1))) != usual).any()
        ]
        if not names:
            return self._moved([], np.zeros(0))

        def residuals(logs: np.ndarray) -> np.ndarray:
            return np.append(self.errors(samples, self._moved(names, logs)), _PULL * logs)

        def slopes(logs: np.ndarray) -> np.ndarray:
            # A wide step, since time is a maximum of sums and has many small corners.
            here = residuals(logs)
            steps = _STEP * np.eye(len(logs))
            return np.column_stack([(residuals(logs + step) - here) / _STEP for step in steps])

        found = least_squares(
            residuals,
            np.zeros(len(names)),
            slopes,
            bounds=(-_REACH, _REACH),
            loss="soft_l1",
            f_scale=_OUTLIER,
            ftol=1e-3,
            max_nfev=_ROUNDS,
        )
        return self._moved(names, found.x)

    def _moved(self, names: Sequence[str], logs: np.ndarray) -> Calibration:
        usual = self.base.values(self.family)
        moved = {n: float(f"{usual[n] * np.exp(x):.4g}") for n, x in zip(names, logs, strict=True)}
        own = {**self.base.changes.get(self.family, {}), **moved}
        return Calibration(name="trial", changes={self.family: own}, fresh=self.base.fresh)

    def cross_validate(self, samples: Sequence[_Sample], folds: int) -> np.ndarray | None:
        """Each row's error under a fit to the other folds. Rows of one shape share a fold."""
        cases = [sample.measurement.case for sample in samples]
        shapes = [
            (case.operator.name, repr(getattr(case.params, "shape", case.params))) for case in cases
        ]
        distinct = sorted(set(shapes))
        if min(folds, len(distinct)) < 2:
            return None
        fold_of = np.array([distinct.index(shape) % folds for shape in shapes])
        held_out = np.empty(len(samples))
        for fold in np.unique(fold_of):
            fitted = self.to(list(compress(samples, fold_of != fold)))
            own = fold_of == fold
            held_out[own] = self.errors(list(compress(samples, own)), fitted)
        return held_out


def _accuracy(
    samples: Sequence[_Sample], fitted: np.ndarray, held_out: np.ndarray | None
) -> Iterator[Accuracy]:
    groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for index, (measurement, _) in enumerate(samples):
        case = measurement.case
        groups[case.operator.name, case.soc.name, measurement.l2].append(index)
    for (op, soc, l2), rows in sorted(groups.items()):
        cases = [samples[index].measurement.case for index in rows]
        options: dict[str, list[Any]] = defaultdict(list)
        for case in cases:
            for name, value in measured_options(case).items():
                options[name] += [] if value in options[name] else [value]
        median, p90 = _percentiles(fitted[rows])
        unseen = (None, None) if held_out is None else _percentiles(held_out[rows])
        yield Accuracy(
            op=op,
            soc=soc,
            family=cases[0].soc.family.value,
            l2=l2,
            rows=len(rows),
            median=median,
            p90=p90,
            held_out_median=unseen[0],
            held_out_p90=unseen[1],
            options=dict(options),
        )


def _percentiles(log_ratios: np.ndarray) -> list[float]:
    return np.percentile(np.abs(np.expm1(log_ratios)), [50, 90]).round(3).tolist()
