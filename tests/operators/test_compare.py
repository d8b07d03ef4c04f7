import numpy as np
import pytest

from aicore_emu import EmulatorError, TensorSpec, Tolerance
from aicore_emu.operators.compare import compare


def floats(got, want, **tolerance):
    spec = TensorSpec(len(got), "float32")
    return compare("y", spec, np.array(got, "f4"), np.array(want, "f8"), Tolerance(**tolerance))


def test_exact_means_bits_but_any_nan_equals_any_nan():
    verdict = floats([np.nan, 0.0, 1, np.nan, np.inf], [-np.nan, -0.0, 1, 2, np.inf])
    assert verdict.wrong.tolist() == [1, 3]
    assert verdict.max_error == np.inf


def test_tolerance():
    got, want = [1, 101, 103, 5, 0.0], [1.5, 100, 100, np.inf, -0.0]
    assert floats(got, want, atol=0.5, rtol=0.01).wrong.tolist() == [2, 3]


def test_integer_differences_do_not_wrap():
    got, want = np.array([127], "i1"), np.array([-128], "i1")
    assert compare("y", TensorSpec(1, "int8"), got, want, Tolerance(atol=1)).max_error == 255


@pytest.mark.parametrize(
    "want", [np.array([126435331], "i4"), np.array([3, 0, 0, 4, -7, -8, 7, 0])]
)
def test_int4_is_compared_by_element_packed_or_not(want):
    spec, got = TensorSpec((1, 8), "int4"), np.array([[0x03, 0x40, 0x89, 0x07]], "u1")
    assert compare("y", spec, got, want, Tolerance())
    got[0, 2] = 0x99
    verdict = compare("y", spec, got, want, Tolerance())
    assert (verdict.first, verdict.got, verdict.want) == ((0, 5), -7, -8)


def test_mismatches_beyond_the_first_chunk_keep_their_place():
    got = np.zeros((3, 1 << 19), "i1")
    want = got.copy()
    want[2, 7] = 1
    assert compare("y", TensorSpec(got.shape, "int8"), got, want, Tolerance()).first == (2, 7)


def test_a_flat_dump_passes_but_a_transposed_one_is_refused():
    got, spec = np.zeros((2, 3), "i1"), TensorSpec((2, 3), "int8")
    assert compare("y", spec, got, got.ravel(), Tolerance())
    with pytest.raises(EmulatorError, match=r"expected one is int8 \[3, 2\]"):
        compare("y", spec, got, got.T, Tolerance())
