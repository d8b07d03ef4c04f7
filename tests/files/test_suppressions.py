import pytest

from aicore_emu.errors import EmulatorError, Fault, FaultKind, Severity, Site
from aicore_emu.files.suppressions import read_suppressions

RACE = Fault(
    kind=FaultKind.RACE,
    severity=Severity.ERROR,
    message="",
    site=Site("/ops/my op/tiles.h", 40, callers=(Site("/ops/my op/entry.cpp", 7),)),
    other_site=Site("/ops/common/copy.h", 12),
    buffer="queues[0]",
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "rules.supp").write_bytes(text.encode())
        return read_suppressions(tmp_path / "rules.supp")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "race:*",
        "race:tiles.h",
        "race:tiles.h:40",
        "race:my op/*.h:38-41",
        "race:/ops/my op/tiles.h:40:",
        "race:entry.cpp:7",
        "race:common\\copy.h:12",
        "race:buffer=queues[0]",
        "race:tiles.h:40 buffer=queue*",
        "\ufeff# accepted\r\n\r\n RACE : ./tiles.h : 40  # why\r\n",
        'race\uff1a"my op/tiles.h":40',
    ],
)
def test_a_rule_that_matches(read, text):
    assert read(text).mark(RACE).silenced_by


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# race:*",
        "core_race:*",
        "race:iles.h",
        "race:tiles.h:4",
        "race:tiles.h:7",
        "race:buffer=queues",
        "race:tiles.h:40 buffer=x",
    ],
)
def test_a_rule_that_does_not(read, text):
    assert read(text).mark(RACE) == RACE


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("rase:a.h", "'rase' is no kind of fault; did you mean race"),
        ("*:a.h", "no kind of fault"),
        ("race", "names no place"),
        ("race:", "names no place"),
        *(
            (f"race:{place}", "cannot read the place")
            for place in ("a.h:9-3", "a.h:x", "a.h:3:5", ":3", "buffer=", "bufer=x", "a.h:1,2")
        ),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(read, text, says):
    with pytest.raises(EmulatorError, match=rf"rules\.supp, line 2: .*{says}"):
        read(f"race:b.h\n{text}\n")
