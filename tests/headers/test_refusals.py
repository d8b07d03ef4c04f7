import pytest

import aicore_emu as ae
from support.headers import macro_struct, parse
from support.samples import each_case


def chain(first, step, count):
    return "\n".join([first, *(step.format(n=n, m=n - 1) for n in range(1, count + 1))]) + "\n"


@each_case("tiling_layouts", lambda case: "error" in case)
def test_vectors(case, tmp_path):
    with pytest.raises(ae.EmulatorError, match=r"tiling\.h:\d: Broken\.\w+: \w+ is not defined"):
        parse(tmp_path, case["header"])


@pytest.mark.parametrize(
    ("member", "reason"),
    [
        ("int *p;", "T.p: .*pointer"),
        ("T &r;", "T.r: .*reference"),
        ("int (*f)(int);", "T.f: .*pointer"),
        ("int b : 3;", "T.b: bit-fields"),
        ("union { int a; float b; } u;", "union"),
        ("struct { int a; };", "has no name"),
        ("virtual void F() {}", "virtual"),
        ("long double d;", "long double"),
        ("half h;", "T.h: half is not defined"),
        ("std::vector<int> v;", "T.v: std::vector<int> is not defined"),
        ("int a[];", "needs a length"),
        ("int a[1 - 2];", "cannot take -4 bytes"),
        ("int a[1 / 0];", "divides by zero"),
        ("int a[2147483647 + 1];", "overflows int32"),
        ("int a[1 << 99999999999];", "shifts int32 by"),
        ("int a[2.5];", "not an integer"),
        ('int a[system("true")];', "system is not defined"),
        ("int a[variable];", "variable is not a constant"),
        ("int first;", "declared twice"),
        ("int a int b;", "cannot parse"),
        ("MORE_FIELDS(x);", "MORE_FIELDS looks like a macro"),
        ("MORE_FIELDS;", "MORE_FIELDS"),
        ("MORE_FIELDS(x) int b;", "MORE_FIELDS"),
        ("int v __attribute__((vector_size(16)));", "vector_size"),
        ("T next;", "T contains itself"),
    ],
)
def test_a_member_is_refused_by_name_and_line(member, reason, tmp_path):
    with pytest.raises(ae.EmulatorError, match=rf"tiling\.h:1: .*{reason}"):
        parse(tmp_path, f"int variable = 3; struct T {{ int first; {member} }};")


REFUSED = {
    r"h:4: T.b: N is not": "/* one\ntwo */\nstruct T { int a;\nint b[N]; };",
    "h:1: A.b: B is not defined": "struct B; struct A { B b; };\nstruct B { A a; };",
    "h:1: T.t: T contains itself": macro_struct("T", "_STRUCT(T, t)"),
    "cannot nest the plain": "struct P { int a; };" + macro_struct("T", "_STRUCT(P, p)"),
    "h:1: .*END_TILING_DATA_DEF missing": "BEGIN_TILING_DATA_DEF(T)\n",
    "h:2: .*requires 3 arguments": macro_struct("T", "_ARR(int, a)"),
    "only one base": "struct A { int a; }; struct B { int b; }; struct T : A, B { int c; };",
    "cannot parse its declaration": "struct A { int a; }; struct PACKED T { int a; };",
    "macro __packed is not": "struct T { char a; int b; } __packed;",
    "pack inside a struct": "struct T { char a;\n#pragma pack(1)\nint b; };",
    "needs one of 1, 2": "#pragma pack(3)\n",
    "h:2: #error no chip": "#ifndef CHIP\n#error no chip\n#endif",
    "h:1: Unterminated": "#if 1\n",
    "h:1: this directive is malformed": "#ifdef\n#endif",
    "h:1: this comment is never closed": "/* " * 100_000,
    "defines no struct": "",
    "UTF-16": "struct T { int a; };".encode("utf-16"),
    "the limit is 1,048,576 bytes": " " * (2**20 + 1),
    "takes 4000000000000 bytes": "struct T { int a[1000000][1000000]; };",
    "structs nest more than 32": chain("struct S0 { int a; };", "struct S{n} {{ S{m} a; }};", 40),
    "65,536 fields": chain(
        macro_struct("S0"), macro_struct("S{n}", "_STRUCT(S{m}, a)", "_STRUCT(S{m}, b)"), 30
    ),
    "brackets nest": "namespace a {" * 5000,
    "an expression nests": f"struct T {{ int a[{'1+' * 5000}1]; }};",
    "macros nest": chain("#define M0 1", "#define M{n} M{m}", 500) + "M500",
    "h:42: macros expand": chain("#define M0", "#define M{n} M{m} M{m}", 40) + "M40",
    "h:3: macros expand": "#define P(a) a##a\n#define Q(a) P(a)\n" + "Q(" * 40 + "x" + ")" * 40,
    "h:2: macros expand": f"#define W(a) {'a ' * 2000}\nW(W(W(x)))",
    "overflows int64": chain("const long C0 = 9;", "const long C{n} = C{m} * C{m};", 60)
    + "struct T { int a[C60]; };",
    "50,000 steps": "constexpr int F(int n) { return n ? F(n - 1) + F(n - 1) : 1; }\n"
    "struct T { int a[F(20)]; };",
    "templates nest": "template <int N> struct R { R<N + 1> r; }; struct T { R<0> r; };",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_header_is_refused(reason, tmp_path):
    with pytest.raises(ae.EmulatorError, match=reason):
        parse(tmp_path, REFUSED[reason])


def test_a_circular_include_is_refused(tmp_path):
    (tmp_path / "other.h").write_text('#include "./tiling.h"\n#include "tiling.h"')
    with pytest.raises(ae.EmulatorError, match=r"circular.*tiling.h -> other.h -> tiling.h"):
        parse(tmp_path, '#include "other.h"')


@pytest.mark.parametrize(("count", "reason"), [(20, "2,000 includes"), (40, "nest more than 32")])
def test_includes_that_multiply_are_refused(count, reason, tmp_path):
    for n in range(count):
        (tmp_path / f"{n}.h").write_text(f'#include "{n + 1}.h"\n' * 2)
    with pytest.raises(ae.EmulatorError, match=reason):
        parse(tmp_path, '#include "0.h"')


def test_one_struct_can_be_read_when_another_is_refused(tmp_path):
    text = "struct Good { int a; }; struct Bad { Unknown u; };"
    with pytest.raises(ae.EmulatorError, match="name it"):
        parse(tmp_path, text)
    assert list(parse(tmp_path, text, struct="Good")) == ["Good"]


def test_a_condition_that_a_missing_include_may_decide(tmp_path, caplog):
    header = '#include "config.h"\nstruct T {{\n{}\nlong wide;\n#endif\nint a; }};\n'
    with pytest.raises(ae.EmulatorError, match=r"h:3: RANK is not defined.*config\.h"):
        parse(tmp_path, header.format("#if RANK > 2"))
    assert parse(tmp_path, header.format("#if __CCE_AICORE__ == 220"))["T"].size == 4
    assert not caplog.text
    assert parse(tmp_path, header.format("#if defined(RANK) && RANK > 2"))["T"].size == 4
    assert parse(tmp_path, header.format("#ifdef WIDE"))["T"].size == 4
    assert all(f"{name} is not defined" in caplog.text for name in ("RANK", "WIDE"))
