"""The calls that users make: `tile`, `run`, `estimate`, `explore` and `launch`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from aicore_emu import chips
from aicore_emu.cases.request import request_case
from aicore_emu.chips import SocLike
from aicore_emu.defaults import DEFAULT_CHECKS, DEFAULT_TRACED
from aicore_emu.errors import EmulatorError
from aicore_emu.files.suppressions import read_suppressions
from aicore_emu.operators.declarations import check_kernels_struct, check_key
from aicore_emu.operators.definition import Case, Operator, Strategy
from aicore_emu.operators.inputs import check_inputs, describe_inputs
from aicore_emu.operators.lists import spread
from aicore_emu.operators.params import parameters
from aicore_emu.operators.registry import OperatorLike, find_operator, is_built_in
from aicore_emu.runtime.direct.engine import find_engine
from aicore_emu.runtime.execute import Arrays, Result, dry_run, raise_on_error
from aicore_emu.runtime.results import Launch, LaunchOptions, launch_options
from aicore_emu.tensors import as_array
from aicore_emu.tiling import Tiling, TilingData

if TYPE_CHECKING:
    from aicore_emu.sweeps.explore.results import Exploration
    from aicore_emu.timing.calibration import CalibrationLike
    from aicore_emu.timing.profile import Profile

_PLAIN = (str, int, float, tuple, list, type, np.dtype, np.generic, type(None))
"""Values whose `repr` says all there is to say."""
_KEPT_CASES = 1024
_cases: dict[tuple[Any, ...], Case[Any]] = {}


def tile(
    op: OperatorLike,
    /,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    **params: Any,
) -> Tiling:
    """The tiling for these parameters. Whether it fits UB is for a run to find."""
    return request_case(op, params, soc, strategy).tiling


def run(
    op: OperatorLike,
    /,
    inputs: Mapping[str, Any] | None = None,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    checks: str = DEFAULT_CHECKS,
    engine: str = "emulated",
    threads: int | None = None,
    python: bool | int | Collection[int] = False,
    saturate: bool | None = None,
    auto_sync: bool | None = None,
    clock: bool = False,
    trace_nan: bool = False,
    work_limit: int | None = None,
    suppressions: str | PathLike[str] | None = None,
    **params: Any,
) -> Result:
    """Run an operator on the emulated chip.

    `inputs` holds NumPy arrays or CPU torch tensors; what they say, such as the shape, need not be
    repeated in `params`. A `tiling` takes the place of the strategy's. `python` runs the kernel as
    Python, on all cores or on those given. A fault of error severity raises `KernelFault`.
    `clock` makes `result.profile` time this very run, and not a dry run of it.
    `auto_sync` overrides the kernel's own setting. `engine="direct"` gives the same values sooner,
    but runs no kernel and no checks. `suppressions` is a file of the findings to silence.
    """
    execute = find_engine(engine)
    operator = find_operator(op)
    if saturate is not None and "saturate" in parameters(operator):
        params["saturate"] = saturate
    if not (inputs is None or hasattr(inputs, "items")):
        names = ", ".join(operator.inputs)
        raise EmulatorError(f"inputs must map names ({names}) to tensors")
    given = spread(operator, inputs or {})
    arrays = {name: as_array(name, t) for name, t in given.items() if t is not None}
    chip = None if soc is None else chips.soc(soc)
    case = _case_for(operator, arrays, chip, strategy, tiling, params)
    case = case.with_suppressions(read_suppressions(suppressions))
    saturate = getattr(case.params, "saturate", saturate)
    options = launch_options(
        checks=checks,
        threads=threads,
        python=python,
        saturate=saturate,
        clock=clock,
        auto_sync=auto_sync,
        trace_nan=trace_nan,
        work_limit=work_limit,
    )
    result = execute(case, arrays, _traceable(options))
    raise_on_error(result.faults, result)
    return result


def estimate(
    op: OperatorLike,
    /,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    l2: str = "cold",
    calibration: "CalibrationLike" = None,
    checks: str = "basic",
    threads: int | None = None,
    suppressions: str | PathLike[str] | None = None,
    **params: Any,
) -> "Profile":
    """Predict the time on the chip from a dry run, which needs no data.

    `l2` is "cold", or "warm" for a launch whose tensors are in L2 as far as they fit.
    A fault of error severity raises `KernelFault`; warnings are in the profile's `faults`.
    """
    case = request_case(op, params, soc, strategy, tiling)
    options = launch_options(checks=checks, threads=threads, dry=True, clock=True)
    result = dry_run(case.with_suppressions(read_suppressions(suppressions)), options)
    profile = result.predict(l2=l2, calibration=calibration)
    return replace(profile, faults=result.faults, silenced=result.silenced)


def explore(
    op: OperatorLike,
    /,
    *,
    seconds: float | None = None,
    cases: int | None = None,
    seed: int = 0,
    where: str | Sequence[str] = (),
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    values: bool = True,
    fail_fast: bool = False,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    suppressions: str | PathLike[str] | None = None,
    **params: Any,
) -> "Exploration":
    """Search for a case that breaks the operator. Findings are returned, never raised.

    A parameter is held to the value, or the list of values, that is given. A shape is an example.
    """
    from aicore_emu.files.paths import user_path
    from aicore_emu.sweeps.explore.job import Job, as_options
    from aicore_emu.sweeps.runner import Workers

    job = Job(
        op=op,
        options=as_options(op, params),
        where=[where] if isinstance(where, str) else where,
        soc=soc,
        strategy=strategy,
        suppressions=suppressions,
        seconds=seconds,
        cases=cases,
        seed=seed,
        values=values,
        fail_fast=fail_fast,
    )
    workers = Workers(jobs=1 if jobs is None and not scheduler else jobs, scheduler=scheduler)
    return job.run(workers, None if out is None else user_path(out))


def _traceable(options: LaunchOptions) -> LaunchOptions:
    return replace(options, traced=DEFAULT_TRACED) if options.clock else options


def _case_for(
    op: Operator[Any],
    inputs: Arrays,
    soc: chips.Chip | None,
    strategy: str | Strategy | None,
    tiling: Tiling | None,
    given: dict[str, Any],
) -> Case[Any]:
    """The case, with the inputs checked against it. A repeated request costs one look-up."""
    # Identities are safe as keys because the case keeps the chip and the tiling alive; `repr`
    # tells 1 from 1.0 and True, and 0.0 from -0.0.
    key = (
        op,
        id(soc),
        id(tiling),
        strategy if isinstance(strategy, str) else strategy is None,
        repr(given),
        *[(name, data.shape, data.dtype) for name, data in inputs.items()],
    )
    if case := _cases.get(key):
        return case
    case = request_case(op, given, soc, strategy, tiling, describe_inputs(op, inputs))
    check_inputs(case, inputs)
    # A user's functions are asked every time: they may be edited, or depend on earlier calls.
    settled = strategy is None or (isinstance(strategy, str) and strategy in op.strategies)
    if settled and is_built_in(op) and all(isinstance(value, _PLAIN) for value in given.values()):
        if len(_cases) >= _KEPT_CASES:
            _cases.clear()
        _cases[key] = case
    return case


def launch(
    kernel: Any,
    arguments: Mapping[str, Any] | Sequence[Any],
    /,
    *,
    block_dim: int | None = None,
    tiling_key: int | None = None,
    soc: SocLike | None = None,
    checks: str = DEFAULT_CHECKS,
    threads: int | None = None,
    python: bool | int | Collection[int] = False,
    saturate: bool = False,
    auto_sync: bool | None = None,
    dry: bool = False,
    clock: bool = False,
    trace_nan: bool = False,
    work_limit: int | None = None,
    suppressions: str | PathLike[str] | None = None,
) -> Launch:
    """Launch a bare kernel, which writes its outputs in place.

    `arguments` go by name or in order: tensors, None, numbers and a tiling struct. A `Tiling` among
    them also gives `block_dim` and `tiling_key`. A fault of error severity raises `KernelFault`.
    `clock` gives the launch a `profile`. `auto_sync` overrides the kernel's own setting.
    """
    import aicore_emu.runtime.launch as machine
    from aicore_emu.machine.binding import whole_number
    from aicore_emu.machine.kernels import Target

    if not hasattr(kernel, "specialise"):
        raise EmulatorError(
            f"launch takes a function marked with @kernel, or a cpp_kernel, not {kernel!r}"
        )
    if not isinstance(arguments, Mapping | list | tuple):
        raise EmulatorError("the kernel takes its arguments as a list, or a mapping by name")
    values = list(arguments.values() if isinstance(arguments, Mapping) else arguments)
    schedule_mode = layout = None
    for value in values:
        if isinstance(value, Tiling):
            schedule_mode = value.schedule_mode
            block_dim = value.block_dim if block_dim is None else block_dim
            tiling_key = value.tiling_key if tiling_key is None else tiling_key
            raise_on_error(check_key(value, whole_number("tiling_key", tiling_key, 0, 2**64 - 1)))
        if isinstance(value, Tiling | TilingData):
            layout = _struct_of(value).layout
    chip, tiling_key = chips.soc(soc), whole_number("tiling_key", tiling_key or 0, 0, 2**64 - 1)
    kernel = kernel.specialise(Target(chip, tiling_key, layout))
    passed = {name: _struct_of(value) for name, value in _bind(kernel, arguments).items()}
    for name, value in passed.items():
        if isinstance(value, TilingData):
            raise_on_error(check_kernels_struct(kernel, name, value))
    if block_dim is None:
        raise EmulatorError("launch needs block_dim, or a Tiling among the arguments")

    options = launch_options(
        checks=checks,
        threads=threads,
        python=python,
        saturate=saturate,
        dry=dry,
        clock=clock,
        auto_sync=auto_sync,
        trace_nan=trace_nan,
        work_limit=work_limit,
    )
    launched = machine.launch(
        kernel,
        passed,
        soc=chip,
        block_dim=block_dim,
        tiling_key=tiling_key,
        schedule_mode=schedule_mode,
        suppressions=read_suppressions(suppressions),
        options=_traceable(options),
    )
    raise_on_error(tuple(launched.faults), launched)
    return launched


def _struct_of(value: Any) -> Any:
    return value.data if isinstance(value, Tiling) else value


def _bind(kernel: Any, arguments: Mapping[str, Any] | Sequence[Any]) -> Mapping[str, Any]:
    if isinstance(arguments, Mapping):
        return arguments
    if len(arguments) != len(kernel.parameters):
        raise EmulatorError(f"the kernel takes these arguments: {', '.join(kernel.parameters)}")
    return dict(zip(kernel.parameters, arguments, strict=True))
