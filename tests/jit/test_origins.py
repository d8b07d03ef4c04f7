import dataclasses
import json
import types

from aicore_emu.jit.origins import is_library


def test_a_library_is_known_by_its_file_as_well_as_its_name():
    own = types.ModuleType("json")
    own.__file__ = "/home/someone/json.py"
    assert [is_library(each) for each in (json, dataclasses.field, own)] == [True, True, False]
