"""A tiling key picks the struct that the template macros bind to it."""

import pytest

from aicore_emu.errors import EmulatorError
from aicore_emu.headers.header import parse_tiling_header

HEADER = """
#include "ascendc/host_api/tiling/template_argument.h"
#define WIDE 20
namespace plans { struct Short { int64_t total; }; }
ASCENDC_TPL_ARGS_DECL (Case,
    ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 10, WIDE, 30),
    ASCENDC_TPL_BOOL_DECL(TAIL, 0, 1),
)
struct Long { int64_t rows; int64_t columns; };
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 10),
                         ASCENDC_TPL_BOOL_SEL(TAIL, 0),
                         ASCENDC_TPL_TILING_STRUCT_SEL(plans::Short)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, WIDE),
                         ASCENDC_TPL_BOOL_SEL(TAIL, 0, 1),
                         ASCENDC_TPL_TILING_STRUCT_SEL(Long)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 30),
                         ASCENDC_TPL_BOOL_SEL(TAIL, 0)));
struct Usual { int32_t count; };
"""


@pytest.fixture
def header(tmp_path):
    (path := tmp_path / "case_tiling.h").write_text(HEADER)
    return path


@pytest.mark.parametrize(("key", "name"), [(0, "Short"), (1, "Long"), (5, "Long"), (2, "Usual")])
def test_a_key_selects_its_struct(header, key, name):
    assert parse_tiling_header(header).struct(key).layout.name == name
    assert list(parse_tiling_header(header, struct=str(key))) == [name]


def test_a_name_that_stands_for_no_number_selects_nothing(header):
    header.write_text(HEADER.replace("SEL(TAIL, 0),", "SEL(TAIL, 0, NO_SUCH_MACRO),"))
    assert parse_tiling_header(header).struct(0).layout.name == "Short"
    with pytest.raises(EmulatorError, match="MODE = 10, TAIL = 1, which no"):
        parse_tiling_header(header, struct="4")


def test_a_key_that_no_selection_allows_is_refused(header):
    with pytest.raises(EmulatorError, match="MODE = 10, TAIL = 1, which no"):
        parse_tiling_header(header, struct="4")
