"""Whatever a parser of ours is given, it reads it or refuses it. Nothing here is compiled."""

import os
import random
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.entries import find_entries, without_launches
from aicore_emu.cpp.host_side import OpDefinition, Presence, TensorDefinition
from aicore_emu.cpp.launch_syntax import Launches
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.errors import Fault, FaultKind, Severity, Site
from aicore_emu.files.suppressions import read_suppressions
from aicore_emu.headers.template_keys import read_template_keys
from aicore_emu.operators.folders.host_files import host_files
from aicore_emu.operators.folders.kernel_files import kernel_files
from aicore_emu.operators.folders.layout import find_layouts
from aicore_emu.suites.folders import why_not_for
from aicore_emu.suites.ranges import data_in_range
from aicore_emu.suites.tables import find_tables, read_table
from aicore_emu.sweeps.explore.constraints import Constraints, range_as_constraint
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.variations import Variations
from support.mutations import mutated
from support.operators import case_for

CHIPS = ae.soc("910B1"), ae.soc("950")

KEYS = """ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_DTYPE_DECL(T, C_DT_FLOAT, 1, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(N, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, (1U << 6)),
    ASCENDC_TPL_BOOL_DECL(B, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DTYPE_SEL(T, 0), ASCENDC_TPL_BOOL_SEL(B, 0, 1),
    ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_RANGE, 1, 2, 3), ASCENDC_TPL_TILING_STRUCT_SEL(Wide),
    ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_DETERMINISTIC_SEL(true)));
"""
HEADERS = [
    KEYS + "struct Narrow { int32_t a; };\nstruct Wide { int64_t a = 1, b[2] = {1, 2}; };\n",
    """#include "other.h"
#define TWICE(x) ((x) * 2)
#if defined(TWICE) && TWICE(2) > 3
BEGIN_TILING_DATA_DEF(Op)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF_ARR(float, TWICE(WIDTH), scales);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
#else
#error no width
#endif
REGISTER_TILING_DATA_CLASS(Op_1, Op)
""",
    """namespace a::b {
enum class Mode : uint8_t { ONE = 1, TWO };
constexpr int Up(int n, int to) { return n ? (n + to - 1) / to * to : sizeof(long); }
template <typename T, int N = 2> struct Row { T cells[N]; };
using Pair = Row<int16_t>;
typedef struct { char c; } Small;
#pragma pack(push, 4)
struct alignas(8) Data : Small {
    static constexpr int MOST = std::max(static_cast<int>(Mode::TWO), 1 << 2);
    Mode mode = Mode::ONE; Pair pair; std::array<double, Up(3, MOST)> sums{};
    int Get() const { return 0; }
};
#pragma pack(pop)
}
""",
]
HEADER_WORDS = """struct class enum union template using namespace typedef const static sizeof :: ##
    decltype(a) auto operator __VA_ARGS__ ... _Pragma( defined __has_include( Data Op Row Up
    ASCENDC_TPL_UINT_DECL(M) ASCENDC_TPL_UI_LIST __attribute__((aligned(4))) 'a' 1.5f""".split()  # noqa: SIM905
HEADER_WORDS += [f"\n#{line}" for line in ("if ", "else\n", "endif\n", "define ", "include ")]
HEADER_WORDS += ['\n#include "tiling.h"\n', '\n#include "loop.h"\n', "\n#define Op Op Op\n"]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def tiling_header(rng, spoil, folder):
    if not (folder / "other.h").exists():
        write(folder / "other.h", '#pragma once\n#include "other.h"\nconst int WIDTH = 3;\n')
        (folder / "loop.h").symlink_to("loop.h")
    header = ae.parse_tiling_header(write(folder / "tiling.h", spoil(HEADERS, HEADER_WORDS)))
    for name, layout in header.items():
        if layout.size < 4096:
            assert len(header.encode({}, name)) == layout.size
            header.kernel_header(name)
    with suppress(ae.EmulatorError):
        header.struct(spoil(["1", "256"]).decode(errors="replace"))


def template_keys(rng, spoil, folder):
    if keys := read_template_keys(spoil([KEYS], HEADER_WORDS).decode(errors="replace")):
        keys.decode(keys.first_key())


CMAKE = """set(UNITS "ascend910b" ascend950) # in step with the folders
list(APPEND DIRS arch22 arch35)
add_modules_sources(OPTYPE op COMPUTE_UNIT ${UNITS} TILING_DIR ${DIRS} DEPENDENCIES base)
if((A OR B) AND C)
  target_include_directories(op PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/inc "../base")
endif() #[[ a
remark ]]
add_compile_definitions(ROWS=8)
add_kernel_sources(KERNEL_SRC op.cpp COMPUTE_UNITS ascend910b AUTO_SYNC false OPTIONS "-DN=1 -Iinc")
add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)
"""
CMAKE_WORDS = ["set()", "list(APPEND)", "${", "${DIRS}", "[[", "]]", "#[[", "[=[", "KERNEL_DIR"]
CMAKE_WORDS += ["\nset(DIRS ${DIRS} ${DIRS})\n" * 50, "\nlist(APPEND UNITS ${UNITS})" * 50, "-I"]
REPOSITORY = {
    "math/op/CMakeLists.txt": CMAKE,
    "math/op/op_host/op_def.cpp": '/* Op */ AICore().AddConfig("ascend910b"); OP_ADD(Op);',
    "math/op/op_host/arch22/tiling.cpp": '#include "../../../base/op_host/base.h"\nIMPL_OP(Op);',
    "math/op/op_kernel/op.cpp": '#include "../base/base.h"\n__global__ void op(GM_ADDR x) {}',
    "math/op/tests/st/cases.csv": "input_shapes,input_dtypes\n",
    "math/base/CMakeLists.txt": "add_modules_sources(DEPENDENCIES op base)",
    "math/base/op_host/base.h": '#include "base.h"\n#include <common.h>\n',
    "math/base/op_kernel/base.h": '#include "../op/op.cpp"\n',
    "common/inc/op_kernel/common.h": "// shared\n",
    "cmake/variables.cmake": "set(OP_TILING_INCLUDE ${ROOT}/common/inc/op_kernel)",
    "cmake/copy.cmake": "cp -r ${PROJECT_SOURCE_DIR}/common/inc/* "
    "${CMAKE_BINARY_DIR}/tbe/ascendc/common",
    "scripts/kernel/binary_config/ascendc_config.json": '[{"name": "Op", "compute_units": '
    '["ascend910b"], "auto_sync": false, "compile_options": {"ascend910b": ["-DM=2"]}}]',
}
ODD_NAMES = ["形状", "a b", "[a]", "*", "a:B", "a\nb", "\udcff", "op_host", "arch35", "n" * 240]


def read_folders(root, chip):
    for layout in find_layouts(root):
        why_not_for(layout, chip)
        host_files(layout, chip)
        kernel_files(layout, chip)
        for table in find_tables(layout.folder.path):
            list(read_table(table))


def cmake_file(rng, spoil, folder):
    if not (folder / "math").exists():
        for name, text in REPOSITORY.items():
            write(folder / name, text)
    write(folder / "math/op/CMakeLists.txt", spoil([CMAKE], CMAKE_WORDS))
    read_folders(folder / "math/op", rng.choice(CHIPS))


def operator_folder(rng, spoil, folder):
    shutil.rmtree(root := folder / "repository", ignore_errors=True)
    places = [write(root / name, text) for name, text in REPOSITORY.items()]
    for name in rng.sample(sorted(REPOSITORY), 2):
        write(root / name, spoil([REPOSITORY[name]], ["null", "3", "[]", "{}", "/..", "OP_ADD(B)"]))
    place = rng.choice(places)
    place = rng.choice([place, place, place.parent])
    place.rename(place.with_name(rng.choice(ODD_NAMES) + "_" + place.suffix))
    targets = [place.name, "missing", ".", "..", root, rng.choice(places), "n" * 300]
    link = partial(os.symlink, rng.choice(targets))
    rng.choice([os.mkdir, os.mkfifo, Path.touch, link, link, link, Path.exists])(place)
    read_folders(rng.choice([root, root / "math/op"]), rng.choice(CHIPS))


TABLE = """testcase_name,input_shapes,input_dtypes,output_shapes,attributes,input_data_ranges,\
precision_tolerances,absolute_precision,is_enabled,soc_series,output_inplace_indexes
a,"((5, 3), (3,))","('float16',)","((5, 3),)",{'scale': 0.5},"((-9, 9), (0, 1))","((0.1, 0),)",1e-8
b,"[[4], None]",float32,ELEWISE,{},"(-1, 1, nan, inf, 65504)",,0,True,Ascend910B,"(0,)"
"""
TABLE_WORDS = ["None", "()", "{}", "True", "'x'", "float('nan')", "-inf", "{(): {}}", "1j", "'\\d'"]


def case_table(rng, spoil, folder):
    def tensor(name):
        return TensorDefinition(name, rng.choice(list(Presence)), ("DT_FLOAT",), ("FORMAT_ND",))

    definition = OpDefinition("Op", (tensor("x"), tensor("bias")), (tensor("y"),), (), {})
    dtype = np.dtype(rng.choice([np.float16, np.float64, ml_dtypes.bfloat16, np.int64, bool]))
    for row in read_table(write(folder / "cases.csv", spoil([TABLE], TABLE_WORDS))):
        row.why_skipped("Ascend910B")
        for each in row.case(definition).inputs["x"]:
            assert data_in_range((9,), dtype, each.values, np.random.default_rng(0)).dtype == dtype


RULES = """# accepted
race:op_kernel/*.h:10-20  # seen on a chip
core-race: "my op/tile?.cpp" : 7, buffer=queues[0]
undefined_data:*
"""
PLACE = Site(f"/{'a' * 60}/op_kernel/tiles.h", 12)
RACE = Fault(kind=FaultKind.RACE, severity=Severity.ERROR, message="", site=PLACE, buffer="a" * 60)


def suppressions(rng, spoil, folder):
    words = ["*a", "[!", "[z-a]", "buffer=", "\uff1a", "race:"]
    read_suppressions(write(folder / "rules.supp", spoil([RULES], words))).mark(RACE)


ENTRY = '__attribute__((annotate("aicore " "entry")))'
PROGRAM = f"""namespace n {{ template <typename T, int N = 2> {ENTRY} void add(T* x, int n = 1);
template <typename T, int N> {ENTRY} void add(T* x, int n) {{ x[0] = '}}'; }} }}
extern "C" {ENTRY} void none() {{ }}
int main() {{ auto text = R"x(<<<)x"; aclrtMalloc(&x, 8);
  n::add<float><<<8, nullptr, stream>>>((__attribute__((address_space(1))) float*)x);
  none<<<1 << 2>>>(); }}
"""


def launch_syntax(rng, spoil, folder):
    words = [ENTRY, "<<<", ">>>", "operator", "template <>", "void", "...", "[]() { }", "try"]
    text = '# 1 "main.asc"\n' + spoil([PROGRAM], words).decode(errors="replace")
    source = Preprocessed("main.asc", None, text, user_text=text)
    launches = Launches(source, list(find_entries(source)))
    launches.has_main()
    for rewritten in (launches.for_host(), launches.for_core({0}), without_launches(text)):
        assert rewritten.count("\n") == text.count("\n")


CONDITIONS = [
    "shape[-1] % 16 == 0 and 1 < len(shape) <= 3",
    "prod(shape[:-1]) * 2 ** 3 < max(n, 4096) or not n",
    "n in (1, 2, 4) and gamma == shape[-1:] and dtype != 'bf16'",
]
FORMULAS = ["block_dim=1..48:x2", "workspace=8,16", "block_dim=min(ceil_div(rowLen, 8), 4 * 2) % 7"]


def expressions(rng, spoil, folder):
    def typed(*seeds):
        words = ["**", "//", "max()", "'a'", "None", "shape", "n", "1j", "b'a'", "...", "True"]
        return os.fsdecode(spoil(seeds, words))

    names = {"shape": [4, 30], "n": 3, "gamma": None, "dtype": "float16"}
    match rng.randrange(3):
        case 0:
            case = case_for("dynamic_quant", shape=(4, 64))
            space = Variations.parse([typed(*FORMULAS)]).space(case, None)
            space.build(**{name: values[-1] for name, values in space.knobs.items()})
        case ranged:
            text = range_as_constraint(typed("n=1..4096")) if ranged == 1 else typed(*CONDITIONS)
            rules = Constraints([text], names, ["dtype"])
            rules.take_ties({"gamma": "gamma"})
            rules.bend(Point((4, 30), {}), lambda _: names, lambda *_: None)


COUNTS = {
    tiling_header: 250,
    template_keys: 600,
    cmake_file: 200,
    operator_folder: 60,
    case_table: 600,
    suppressions: 600,
    launch_syntax: 600,
    expressions: 1000,
}


@pytest.mark.filterwarnings("ignore:invalid (escape sequence|.* literal)")
@pytest.mark.parametrize("read", COUNTS)
def test_spoilt_input_is_read_or_refused(read, tmp_path):
    refused = 0
    for seed in range(COUNTS[read]):
        rng = random.Random(seed)
        try:
            read(rng, partial(mutated, rng), tmp_path)
        except ae.EmulatorError:
            refused += 1
    assert 0 < refused < COUNTS[read]


def ranged(*ends):
    values = ", ".join(map(str, (len(ends) // 2, *ends)))
    return f"ASCENDC_TPL_UINT_DECL(N, 0, ASCENDC_TPL_UI_RANGE, {values})"


KEYS_REFUSED = {
    "gives N no value": ranged(4, 2),
    "the ranges have more than": ranged(0, 2**40, 2**41, 0),
    "with N, the ranges": ", ".join([ranged(1, 2**16)] * 10_000),
    "takes numbers": ranged(1, "9" * 5000),
    "macros that stand for them": ranged(1, "-" * 20_000 + "1"),
    "nests more than 100": ranged(1, "(" * 200 + "1" + ")" * 200),
}


@pytest.mark.parametrize("says", KEYS_REFUSED)
def test_template_keys_past_a_limit(says):
    with pytest.raises(ae.EmulatorError, match=says):
        read_template_keys(f"ASCENDC_TPL_ARGS_DECL(Op, {KEYS_REFUSED[says]})")


def test_a_template_with_a_broken_parameter(tmp_path):
    text = "template <, int N> struct Row { int cells[N]; };\nstruct T { Row<1, 2> row; };"
    with pytest.raises(ae.EmulatorError, match=r"h:1: .*cannot parse"):
        ae.parse_tiling_header(write(tmp_path / "tiling.h", text))


def test_a_long_run_of_macros_without_semicolons(tmp_path):
    fields = "".join(f"TILING_DATA_FIELD_DEF(int32_t, f{at})\n" for at in range(500))
    text = f"BEGIN_TILING_DATA_DEF(T)\n{fields}END_TILING_DATA_DEF"
    assert ae.parse_tiling_header(write(tmp_path / "tiling.h", text))["T"].size == 4 * 500
