"""Runs what the pages show, from top to bottom, in a folder that holds a copy of `examples/`.

A fenced block is treated by its info string:

    python        Run, in one namespace for the page.
    sh            Each `aicore-emu` and `python` line is run, and must end with status 0, or as its
                  comment says: `# exit status 1`. Other lines are passed over.
    text output   Each line must be in what the block before printed, in this order. `...` stands
                  for any text, and runs of spaces count as one.
    ... skip      Passed over, as are other languages.

A block whose first line is a comment with a file's name, as `# add.py` or `// tiling.h`, is saved
under that name and not run. `# add.py, continued` appends.
"""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from aicore_emu import EmulatorError
from aicore_emu.cli import main

ROOT = Path(__file__).parents[1]
RUNNABLE = re.compile(r"^```(sh|python)$", re.MULTILINE)
PAGES = [
    str(page.relative_to(ROOT))
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if RUNNABLE.search(page.read_text())
]

BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//) (\w[\w-]*\.\w+)(, continued)?\n")


def run_python(page, text, line, namespace):
    # Padded, and under the page's name, so that tracebacks and faults quote the page's own lines.
    exec(compile("\n" * line + text, str(page), "exec"), namespace)


def run_script(arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", arguments)
        try:
            runpy.run_path(arguments[0], run_name="__main__")
        except EmulatorError as error:
            print(f"{type(error).__name__}: {error}")
            return 1
    return 0


def run_command(line):
    """The exit status, or None for a line that is not ours."""
    program, *arguments = shlex.split(line, comments=True) or [""]
    match Path(program).name, arguments:
        case ("aicore-emu", rest) | ("python", ["-m", "aicore_emu", *rest]):
            return main(rest)
        case "python", [script, *_] if script.endswith(".py"):
            return run_script(arguments)
    return None


def first_missing(shown, printed):
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for wanted in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in wanted.split("..."))
        if not any(re.fullmatch(pattern, line) for line in lines):
            return wanted
    return None


def run_page(page, capsys):
    source, namespace, printed, ran = page.read_text(), {"__name__": "__main__"}, "", 0
    for block in BLOCK.finditer(source):
        info, text = block[1].split(), block[2]
        line = source.count("\n", 0, block.start(2))
        where = f"{page.name}:{line}"
        if named := FILE_NAME.match(text):
            with Path(named[1]).open("a" if named[2] else "w") as file:
                file.write(text)
        elif info == ["python"]:
            run_python(page, text, line, namespace)
            printed, ran = "".join(capsys.readouterr()), ran + 1
        elif info == ["sh"]:
            printed = ""
            for command in text.replace("\\\n", " ").splitlines():
                if (status := run_command(command)) is not None:
                    said = re.search(r"# exit status (\d+)", command)
                    printed, ran = printed + "".join(capsys.readouterr()), ran + 1
                    assert status == (int(said[1]) if said else 0), f"{where}: {command}\n{printed}"
        elif info == ["text", "output"]:
            missing = first_missing(text, printed)
            assert missing is None, f"{where} shows a line that is not in:\n{printed}"
    assert ran, "the page shows nothing to run"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_does_what_it_shows(page, capsys):
    run_page(ROOT / page, capsys)


@pytest.mark.parametrize(
    "text",
    [
        "```python\nassert 1 == 2\n```",
        "```sh\naicore-emu run no_such_operator\n```",
        "```sh\naicore-emu socs  # exit status 1\n```",
        "```python\nprint('a\\nb')\n```\n```text output\nb\na\n```",
        "```python skip\nprint()\n```",
    ],
)
def test_a_wrong_page_fails(text, tmp_path, capsys):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(AssertionError):
        run_page(page, capsys)
