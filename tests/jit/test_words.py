"""Value classes, held to the frozen dataclasses that they stand for, and the addresses of text."""

import copy
import ctypes
import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from aicore_emu.jit.words import is_value_class, text_address, text_at, value_class


@pytest.fixture(params=[value_class, dataclasses.dataclass(frozen=True)])
def span(request):
    @request.param
    class Span:
        start: int
        length: int = 8

    return Span


def test_it_is_made_compared_and_shown_by_its_fields(span):
    assert is_value_class(span)
    assert span(1) == span(length=8, start=1) == copy.copy(span(1)) != span(1, 9)
    assert span(1) != (1, 8)
    assert len({span(1), span(1, 8), span(2)}) == 2
    assert repr(dataclasses.replace(span(1), length=3)).endswith("Span(start=1, length=3)")


@pytest.mark.parametrize(("args", "kwargs"), [((), {}), ((1, 2, 3), {}), ((1,), {"stop": 2})])
def test_wrong_arguments_name_the_class(span, args, kwargs):
    with pytest.raises(TypeError, match="Span"):
        span(*args, **kwargs)


def test_it_cannot_be_changed(span):
    value = span(1)
    with pytest.raises(dataclasses.FrozenInstanceError):
        value.start = 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        del value.start


def test_two_threads_get_one_address_for_a_new_text(monkeypatch):
    both_have_come, create = threading.Barrier(2, timeout=60), ctypes.create_string_buffer

    def create_together(data):
        buffer = create(data)
        both_have_come.wait()
        return buffer

    monkeypatch.setattr(ctypes, "create_string_buffer", create_together)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(text_address, ["asked for by two threads"] * 2)
    assert first == second
    assert text_at(first) == "asked for by two threads"
