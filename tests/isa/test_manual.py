from pathlib import Path

from aicore_emu.lang import manual


def test_the_reference_page_is_current():
    page = (Path(__file__).parents[2] / "docs" / "instructions.md").read_text(encoding="utf-8")
    is_current = page == manual.refreshed(page)
    assert is_current, f"docs/instructions.md is stale; run: {manual.COMMAND}"
