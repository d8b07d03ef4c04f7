"""What a build of a C++ kernel tells coverage besides its counters: its files and its keys."""

import re
from collections.abc import Iterator
from itertools import islice, product

from aicore_emu.coverage import conditionals
from aicore_emu.coverage.branches import KEY, Branch
from aicore_emu.coverage.recordings import Constant
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.headers.template_keys import TemplateKeys, read_template_keys

_NUMBER = r"[( ]*(0[xX][\da-fA-F]+|0|[1-9]\d*)[uUlL]*\b[) ]*"
_EXPANDED_TEST = re.compile(r"\(\d+UL == \(([^()]*|\([^()]*\))\)\)")
"""What `TILING_KEY_IS` has become."""
_TEST_IN_A_DIRECTIVE = re.compile(r"TILING_KEY_(?:VAR\s*==\s*\(?|IS\s*\()\s*(\w+)")
_MOST_DECLARED_KEYS = 4096


def marks_of(source: Preprocessed, tiling_key: int) -> Constant:
    """Only the build's own key counts as taken."""
    keys = {*_handled_keys(source), *_declared_keys(source)}
    chosen = [mark for mark in keys if mark.tiling_key == tiling_key]
    marks = conditionals.marks("kernel", source.user_files, source.user_text)
    return Constant(dict.fromkeys(chosen, 1), [*keys, *marks])


def _handled_keys(source: Preprocessed) -> Iterator[Branch]:
    texts = {file: conditionals.code_of(file) for file in sorted(source.user_files)}
    tests = [
        (source.site_at(test.start()), test[1])
        for test in _EXPANDED_TEST.finditer(source.user_text)
    ]
    tests += (
        (f"{file}:{directive.line}", name)
        for file, text in texts.items()
        for directive in conditionals.directives(text)
        for name in _TEST_IN_A_DIRECTIVE.findall(directive.text)
    )
    for site, written in tests:
        name = re.escape(written.rpartition("::")[2].strip())
        defined = re.compile(rf"(?:#\s*define\s+{name}\s|\b{name}\s*=\s*){_NUMBER}(?=[;,}}\n])")
        if number := re.fullmatch(_NUMBER, written) or defined.search("\n".join(texts.values())):
            file, _, line = site.rpartition(":")
            yield Branch("kernel", file, int(line), f"{KEY}{int(number[1], 0)}")


def _declared_keys(source: Preprocessed) -> Iterator[Branch]:
    if keys := read_template_keys(source.user_text):
        site = source.site_at(source.user_text.index("ASCENDC_TPL_ARGS_DECL"))
        file, _, line = site.rpartition(":")
        for key, meaning in islice(_selected(keys), _MOST_DECLARED_KEYS):
            yield Branch("kernel", file, int(line), f"{KEY}{key} ({meaning})")


def _selected(keys: TemplateKeys) -> Iterator[tuple[int, str]]:
    for selection in keys.selections:
        choices = [
            [each for each in field.values if each in selection.allowed.get(field.name, (each,))]
            for field in keys.fields
        ]
        for values in product(*choices):
            named = zip(keys.fields, values, strict=True)
            yield keys.encode(values), ", ".join(f"{f.name} = {f.show(v)}" for f, v in named)
