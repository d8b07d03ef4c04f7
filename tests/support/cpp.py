"""What the tests of C++ kernels share."""

from pathlib import Path

import aicore_emu as ae

KERNELS = Path(__file__).parents[1] / "cpp" / "kernels"


def kernel_from(file, entry=None, **options):
    """The kernel in a file of `tests/cpp/kernels/`."""
    return ae.cpp_kernel(KERNELS / file, entry, **options)


def faults_of(kernel, args, **options):
    """All that a launch reports, errors and warnings alike."""
    try:
        return list(ae.launch(kernel, args, **options).faults)
    except ae.KernelFault as error:
        return list(error.faults)


def kinds_of(kernel, args, **options):
    return [fault.kind for fault in faults_of(kernel, args, **options)]
