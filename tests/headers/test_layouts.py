import random

import pytest

import aicore_emu as ae
from support.headers import layout_checks, macro_struct, needs_gxx, parse, run_cpp
from support.samples import each_case


def places(fields):
    return [[field.name, field.offset, field.size] for field in fields]


@each_case("tiling_layouts", lambda case: "error" not in case)
def test_vectors(case, tmp_path):
    header = parse(tmp_path, case["header"].encode(case.get("encoding", "utf-8")))
    assert header.keys() == case["structs"].keys()
    for name, want in case["structs"].items():
        assert (header[name].size, places(header[name].fields)) == (want["size"], want["fields"])
        if case["style"] == "macro":
            assert places(header[name].placeholders) == want.get("placeholders", [])


AS_PEOPLE_WRITE = r"""
#pragma once
#define CAT(a, b) a##b
#define FIELD(n) uint16_t CAT(f, n);
#define WIDE (defined_nowhere + 1 > 0 && (1 << 40) > 1'000)
namespace lib::v1 {
inline namespace detail { constexpr size_t RANK{4}, TWICE = RANK << 1; }
enum Axis { X, Y = 5, Z, COUNT };
enum class Wide : uint64_t { A = 1ULL << 40, B = 3 };
enum Big { HUGE_ONE = 0x100000000 };
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return (a + b - 1) / b * b; }
typedef struct tagPoint { int16_t x, y; } Point, *PointPtr;
typedef uint8_t Triple[3];
template <typename T, int N = 2> struct Run { char tag; T items[N]; };
}
namespace short_name = lib::v1;
using namespace lib::v1;
const char *const kNote = R"(struct Fake { " })";
struct Lengths {
    char a[TWICE], b[COUNT], c[static_cast<size_t>(Wide::B)], d[AlignUp(5, 4)];
    char e[sizeof(Point) + sizeof(long long)], f[std::max<size_t>(RANK, 7)], g[-7 / 2 + 5];
    char h[(0u - 1) >> 30], i[010], j[-1 < 1u ? 1 : 2], k[(uint8_t)259], l[int(2.5 * 2)];
    char m[short_name::Axis::Z], n[-7 % 4 + 4], o[0b11 | 4], p[UINT8_MAX / 64], q[true + !0];
};
struct Kinds final {
    FIELD(1) // a comment that goes on \
    uint64_t swallowed;
#if WIDE
    unsigned long long wide;
#elif 1 / 0
#endif
    Triple rows[2];
    ::lib::v1::Big big;
    std::array<Point, RANK> points;
    Run<double> run;
    Run<Run<int16_t, 3>, RANK> runs;
    struct Inner { signed char c; } inner;
    enum : uint8_t { ON, OFF } state;
    alignas(16) std::uint8_t far;
    int last __attribute__((aligned(8)));
    static const int shared = 3;
    Kinds() : state(ON) {}
    __aicore__ inline int Get() const { return state == ON ? 1 : 0; }
    bool operator==(const Kinds &other) const;
    explicit operator bool() const { return true; }
};
struct Empty {};
struct Pod { int64_t a; char b; };
struct Initialised { int64_t a = 0; char b; };
struct Constructed { Constructed() {} int64_t a; char b; };
struct AfterEmpty : Empty { char c; };
struct AfterPod : Pod { char c; };
struct InTail : Initialised { char c; };
struct InTailToo : Constructed { char c; };
struct InDerivedTail : AfterPod { char d; };
struct __attribute__((packed, aligned(2))) Packed : Pod { char c; int d; };
_Pragma("pack(push, 2)")
struct Capped : Pod { char c; alignas(8) int d; };
#pragma pack(pop)
extern "C" { struct [[gnu::packed]] InC { char a; alignas(4) short b; int c; }; }
"""


@needs_gxx
def test_layouts_are_those_of_gxx(tmp_path):
    header = parse(tmp_path, AS_PEOPLE_WRITE)
    assert (len(header), header.skipped) == (14, {})
    assert "swallowed" not in [field.name for field in header["Kinds"].fields]
    checks = "".join(layout_checks(name, layout) for name, layout in header.items())
    run_cpp(tmp_path, f'#include "tiling.h"\n{checks}int main() {{}}', "-w")


@needs_gxx
def test_random_plain_structs_are_laid_out_as_by_gxx(tmp_path):
    rng, text = random.Random(0), ""
    scalars = ["bool", "uint8_t", "int16_t", "float", "uint32_t", "double", "int64_t"]
    for n in range(120):
        earlier = [f"S{k}" for k in range(n - n % 6, n)]
        fields = [
            f"{rng.choice(scalars + earlier)} m{n}_{k}"
            + rng.choice(["", "", "[3]", "[2][3]"])
            + rng.choice(["", "", "", "", "{}"])
            for k in range(rng.randint(1, 4))
        ]
        base = f": {rng.choice(earlier)}" if earlier and rng.random() < 0.4 else ""
        text += f"#pragma pack({rng.choice(['', '', '1', '2', '4', '8'])})\n"
        text += (
            f"struct {rng.choice(['', '', 'alignas(32)'])} S{n} {base} {{{';'.join(fields)};}};\n"
        )
    header = parse(tmp_path, text)
    checks = "".join(layout_checks(f"S{n}", header[f"S{n}"]) for n in range(120))
    run_cpp(tmp_path, f'#include "tiling.h"\n{checks}int main() {{}}', "-w")


@needs_gxx
def test_random_lengths_are_those_of_gxx(tmp_path):
    rng = random.Random(0)

    def expression(depth):
        if not depth:
            return rng.choice(["A", "(A)", "(B)", "3", "(ns::C)", "(Index)(A)", "(-2)", "5U"])
        sign = rng.choice(["+", "-", "*", "&", "|", "^", "==", "<", ">", "&&", "? 7 :"])
        joined = f"{expression(depth - 1)} {sign} {expression(rng.randrange(depth))}"
        return rng.choice([joined, joined, f"({joined})"])

    text = "using Index = long; const int A = 4, B = 9; namespace ns { const size_t C = 6; }"
    fields = "".join(f"char m{n}[(({expression(3)}) & 63) + 1];\n" for n in range(300))
    checks = layout_checks("T", parse(tmp_path, f"{text} struct T {{ {fields} }};")["T"])
    run_cpp(tmp_path, f'#include "tiling.h"\n{checks}int main() {{}}', "-w")


def test_a_gbk_character_that_ends_in_a_backslash_hides_no_field(tmp_path):
    text = "struct T {\r\n int a; // 運算 乗\r\n int b;\r\n};".encode("gbk")
    assert b"\\\r\n" in text
    assert parse(tmp_path, text)["T"].size == 8


def test_includes_and_defines(tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common/base.h").write_text(
        '#ifndef B\n#define B\n#include "../tiling.h"\n'
        "struct Base { int64_t n[RANK]; };\nstruct Unused { void *p; };\n#endif"
    )
    text = '#pragma once\n#include "base.h"\n#include <base.h>\nstruct T { Base base; char c; };'
    header = parse(tmp_path, text, include=tmp_path / "common", defines={"RANK": 3})
    assert {name: layout.size for name, layout in header.items()} == {"Base": 24, "T": 32}
    with pytest.raises(ae.EmulatorError, match=r"h:4: T.base: Base is not defined.*-I.*base\.h"):
        parse(tmp_path, text)


def test_library_structs_align_to_4_in_a_plain_struct(tmp_path):
    text = "struct T { char c; AscendC::tiling::TCubeTiling cube; SoftMaxTiling soft; };"
    layout = parse(tmp_path, text)["T"]
    assert places(layout.fields) == [["c", 0, 1], ["cube", 4, 200], ["soft", 204, 64]]
    assert layout.field("cube.baseM").offset == 4 + 8 * 4


def test_other_code_is_passed_over(tmp_path):
    header = parse(
        tmp_path,
        """
        DECLARE_SOMETHING(a, b)
        struct A { int a; };
        template <class T> __aicore__ inline void Init(const __gm__ uint8_t *p, T *t) { ODD(t) { } }
        class Tiler { public: int Run(); private: gert::Context *context_; };
        IMPL_OP(Add).Tiling(f);
        struct B { A a; int b; };
        """,
    )
    assert {name: layout.size for name, layout in header.items()} == {"A": 4, "B": 8}
    assert "Tiler.context_" in header.skipped["Tiler"]


def test_a_struct_is_picked_by_name_or_key(tmp_path):
    text = "".join(macro_struct(name, "int32_t, a") for name in ("Part", "Usual", "Wide"))
    for key, name in ("PartOp", "Part"), ("Range", "Usual"), ("Range_1001", "Wide"):
        text += f"REGISTER_TILING_DATA_CLASS({key}, {name})\n"
    header = parse(tmp_path, f"namespace optiling {{ {text} using Other = Part; }}")
    wanted = {None: "Usual", 1001: "Wide", "Range_1001": "Wide", 7: "Usual", "Range_7": "Usual"}
    wanted |= {"Range": "Usual", "optiling::Part": "Part", "Other": "Part"}
    assert {key: header.struct(key).layout.name for key in wanted} == wanted
    with pytest.raises(ae.EmulatorError, match="did you mean Wide"):
        header.struct("wide")


def test_a_name_in_two_namespaces_is_qualified(tmp_path):
    header = parse(
        tmp_path, "namespace a { struct T { int x; }; } namespace b { struct T { char x; }; }"
    )
    assert {name: layout.size for name, layout in header.items()} == {"a::T": 4, "b::T": 1}
    with pytest.raises(ae.EmulatorError, match="a::T or b::T"):
        header.struct("T")
