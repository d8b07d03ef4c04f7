"""Generated headers, held to what g++ makes of them."""

import math
import random

import numpy as np
import pytest

from aicore_emu.tiling import SCALARS, Layout
from support.headers import layout_checks, macro_struct, needs_gxx, parse, run_cpp
from support.samples import cases

REFERENCE = cases("tiling_layouts")[0]
STRICT = ("-Wall", "-Werror", "-Wno-invalid-offsetof")
SHOW = """
template <class T> void show(const T &value) {
    for (size_t i = 0; i < sizeof(T); ++i) printf("%02x", ((const uint8_t *)&value)[i]);
    puts("");
}
"""
static_and_dynamic = pytest.mark.parametrize("static", [True, False], ids=["static", "dynamic"])


def kernel_prints(folder, header, values, static, body, *flags, before="", after=""):
    """A static header gets zeros as its argument, so the values can only come from itself."""
    (folder / "generated.h").write_text(header.kernel_header(values=values if static else None))
    data = header.encode({} if static else values)
    source = f"""{before}\n#include "generated.h"\n{after}{SHOW}
        uint8_t arg[] = {{{", ".join(map(str, data))}}};
        int main() {{ {body} }}"""
    return run_cpp(folder, source, *STRICT, *flags)


@needs_gxx
@static_and_dynamic
def test_the_reference_nesting(static, tmp_path):
    header = parse(tmp_path, REFERENCE["header"], struct="TilingData")
    checks = "".join(layout_checks(name, layout) for name, layout in header.items())
    checks += "static_assert(__builtin_offsetof(TilingData, TilingDataPH) == 92);"
    stamps = """namespace AscendC {
        enum class TimeStampId { TIME_STAMP_TILING_DATA = 1, TIME_STAMP_TILING_DATA_STRUCT,
                                 TIME_STAMP_TILING_DATA_MEMBER };
        void PrintTimeStamp(uint32_t id) { printf("stamp %u\\n", id); } }"""
    body = """
        GET_TILING_DATA(all, arg) show(all);
        GET_TILING_DATA_WITH_STRUCT(TilingData_D2, twin, arg); show(twin);
        GET_TILING_DATA_MEMBER(TilingData, D_in_tiling, part, arg);
        printf("%u\\n", part.C_in_D.B_in_C.A_in_B.totalLength);
        GET_TILING_DATA_PTR_WITH_STRUCT(TilingData, pointer, arg);
        COPY_TILING_WITH_STRUCT(TilingData, pointer, copy); show(*copy);
        COPY_TILING_WITH_ARRAY(uint32_t, 2, &part.C_in_D.B_in_C.A_in_B.totalLength, two);
        printf("%u\\n", (*two)[1]);
    """
    header = parse(tmp_path, REFERENCE["header"])
    printed = kernel_prints(
        tmp_path, header, REFERENCE["values"], static, body, "-DASCENDC_TIME_STAMP_ON",
        before=stamps, after=checks,
    )  # fmt: skip
    want = REFERENCE["hex"]
    assert printed == ["stamp 1", want, "stamp 2", want, "stamp 3", "16384", want, "8"]


def random_values(rng, layout):
    def one(kind):
        if isinstance(kind, Layout):
            return random_values(rng, kind)
        if kind.name == "bool":
            return rng.random() < 0.5
        if kind.dtype.kind == "f":
            return rng.choice([0.1, -0.0, 1e-45, 3e38, math.inf, -math.inf, rng.gauss(0, 9)])
        limits = np.iinfo(kind.dtype)
        return rng.choice([limits.min, limits.max, rng.randint(limits.min, limits.max)])

    return {
        field.name: [one(field.type) for _ in range(*field.shape)]
        if field.shape
        else one(field.type)
        for field in layout.fields
    }


@needs_gxx
@pytest.mark.parametrize("seed", range(4))
def test_random_structs(seed, tmp_path):
    rng, text = random.Random(seed), ""
    scalars = [scalar.c_name for scalar in SCALARS.values()]
    for n in range(6):
        fields = [f"{rng.choice(scalars)}, s{k}" for k in range(rng.randint(1, 4))]
        fields += [f"_ARR({rng.choice(scalars)}, {rng.randint(1, 9)}, a{k})" for k in range(2)]
        fields += [f"_STRUCT(S{k}, n{k})" for k in range(n) if k == n - 1 or rng.random() < 0.4]
        text += macro_struct(f"S{n}", *rng.sample(fields, len(fields)))
    header = parse(tmp_path, text)
    values = random_values(rng, header["S5"])
    checks = "".join(layout_checks(name, layout) for name, layout in header.items())
    body = "GET_TILING_DATA(t, arg); show(t); GET_TILING_DATA_MEMBER(S5, a1, a, arg); show(a);"
    data, a1 = header.encode(values), header["S5"].field("a1")
    for static in (False, True):
        printed = kernel_prints(tmp_path, header, values, static, body, after=checks)
        assert printed == [data.hex(), data[a1.offset :][: a1.size].hex()]
    assert header.decode(tmp_path / "generated.h").data == data


@needs_gxx
@static_and_dynamic
def test_a_plain_struct_gets_only_the_macros(static, tmp_path):
    header = parse(tmp_path, "namespace op { struct T { uint8_t a = 9; int32_t b[2]; }; }")
    body = "GET_TILING_DATA(t, arg); show(t);"
    values = {"a": 1, "b": [2, -1]}
    printed = kernel_prints(tmp_path, header, values, static, body, after='#include "tiling.h"')
    assert printed == ["0100000002000000ffffffff"]
    assert header.decode(header.kernel_header(values=values)).fields == {"a": 1, "b": (2, -1)}


def test_initialisers_are_spelt_as_the_vendors(tmp_path):
    text = macro_struct("In", "uint16_t, v")
    text += macro_struct("Top", "_ARR(float, 3, f)", "_STRUCT(In, in)", "_STRUCT(TCubeTiling, mm)")
    header = parse(tmp_path, text)
    made = header.kernel_header(values={"f": [0.1, -math.inf, math.nan], "in.v": 3, "mm.M": 5})
    assert "float f[3] = {0.10000000149011612, float(-1.0 / 0.0), float(0.0 / 0.0)};" in made
    assert "uint8_t inPH[4] = {0, 0, 0, 0};\n    In in = {3, {0, 0, 0, 0, 0, 0}};" in made
    assert "#ifndef __TOP_HEADER__" in made
    assert "class TCubeTiling" not in made
    fields = header.decode(made).fields
    assert (fields["in"], fields["mm"]["M"], math.isnan(fields["f"][2])) == ({"v": 3}, 5, True)
