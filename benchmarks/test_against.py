"""This checkout beside another version of the project. Needs `--against=PATH`."""

import json
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from baselines import PRESETS, assert_same_quantisation, normal, numpy_quant, shape_list
from installation import Installation, RemoteRun


@pytest.fixture(scope="module")
def versions(request, tmp_path_factory):
    other = request.config.option.against
    if other is None:
        pytest.skip("needs --against=PATH")
    with (
        closing(Installation(other, tmp_path_factory.mktemp("theirs"))) as theirs,
        closing(Installation(Path(__file__).parents[1], tmp_path_factory.mktemp("ours"))) as ours,
    ):
        yield ours, theirs


@pytest.fixture
def beside(compare, versions):
    """Compares the calls that `call_for(version)` gives for the two versions."""

    def run(work, call_for, **options):
        ours, theirs = map(call_for, versions)
        compare(work, ours, f"version {versions[1].version}", theirs, **options)

    return run


def both_quantise(x):
    def check(*both):
        for outputs in both:
            assert_same_quantisation(outputs, numpy_quant(x))

    return check


def test_a_first_run(beside):
    x = normal((1024, 1024))

    def call_for(version):
        np.save(version.scratch / "x.npy", x)
        return partial(run, version)

    def run(version):
        line = "run dynamic_quant --input x=x.npy --save y=y.npy --save scale=scale.npy"
        version.command(line, AICORE_EMU_CACHE=str(version.scratch / "cold"))
        return {name: np.load(version.scratch / f"{name}.npy") for name in ("y", "scale")}

    work = "`aicore-emu run` of DynamicQuant 1024x1024"
    beside(f"{work}, the first on a cold cache", call_for, check=both_quantise(x), warm=False)
    beside(f"{work}, on a warm cache", call_for, check=both_quantise(x))


@pytest.fixture(autouse=True)
def _keep_what_the_first_run_compiled(versions):
    for version in versions:
        if (version.scratch / "cold").exists() and not version.cache.exists():
            shutil.copytree(version.scratch / "cold", version.cache)


@pytest.mark.parametrize("fusion", ["never", "always"])
@pytest.mark.parametrize("checks", ["basic", "full"])
@pytest.mark.parametrize(("rows", "length"), [(4096, 4096), (65536, 128)])
def test_per_token(beside, rows, length, checks, fusion):
    x, clock = normal((rows, length)), checks == "full"
    options = {"checks": checks, "clock": clock, "fusion": fusion}
    how = f"{checks} checks" + " and the clock" * clock + ", fused" * (fusion == "always")
    beside(
        f"DynamicQuant per-token {rows}x{length}, 910B, {how}",
        lambda version: RemoteRun(version, "dynamic_quant", {"x": x}, **options),
        check=both_quantise(x),
    )


def test_rms_norm(beside, versions):
    example = "examples/rms_norm.py"
    if not (versions[1].root / example).exists():
        pytest.skip(f"an installed release has no {example}")
    inputs = {"x": normal((1000, 4100)), "gamma": np.linspace(0.5, 2, 4100, dtype=np.float16)}
    x = inputs["x"].astype(np.float64)
    expected = x / np.sqrt(np.square(x).mean(-1, keepdims=True) + 1e-6) * inputs["gamma"]

    def check(*both):
        for outputs in both:
            np.testing.assert_allclose(outputs["y"], expected, rtol=2**-10, atol=2**-24)

    beside(
        f"`{example}` 1000x4100",
        lambda version: RemoteRun(version, version.root / example, inputs, checks="basic"),
        check=check,
    )


def sweep(version, arguments):
    version.command(f"sweep dynamic_quant {arguments} --jobs 2 --out out.jsonl")
    return version.scratch / "out.jsonl"


def same_tilings(count):
    def tilings(path):
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        assert len(rows) == count
        assert all(row["ok"] and not row.get("faults") for row in rows)
        names = "template", "tiling_key", "block_dim", "workspace", "fields"
        return [(row["params"]["shape"], *(row[name] for name in names)) for row in rows]

    return lambda ours, theirs: tilings(ours) == tilings(theirs)


def test_a_sweep_of_dry_runs(beside):
    beside(
        "`aicore-emu sweep` of 119 presets with dry runs",
        lambda version: partial(sweep, version, PRESETS),
        check=same_tilings(119),
    )


def test_a_sweep_of_tilings(beside):
    count = 10_000

    def call_for(version):
        (version.scratch / "shapes.txt").write_text(shape_list(count))
        return partial(sweep, version, "--shapes shapes.txt --depth tiling")

    work = f"`aicore-emu sweep` of {count:,} tilings"
    beside(work, call_for, check=same_tilings(count), cases=count)
