"""A second TPipe is an error only where two of them would hand out memory."""

import pytest

import aicore_emu.lang as asc
from support.faults import faults, scratch


@pytest.mark.parametrize(
    ("first_allocates", "severities"),
    [("never", ["warning"]), ("before", ["error"]), ("after", ["error", "warning"])],
)
def test_a_second_pipe(first_allocates, severities):
    def kernel():
        first = asc.TPipe()
        if first_allocates == "before":
            scratch(first, 8)
        second = asc.TPipe()
        scratch(second, 8)
        if first_allocates == "after":
            scratch(first, 8)

    found = sorted((fault.severity, fault.kind) for fault in faults(kernel))
    assert found == [(severity, "queue-misuse") for severity in severities]
