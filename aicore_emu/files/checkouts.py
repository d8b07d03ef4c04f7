"""Imports for a user's file, which give each of two checkouts its own modules of one name.

A module that is found beside the file, or in a folder that the file puts on `sys.path`, is loaded
into a package that stands for its folder. Only where the program's own import would give the very
same file is the module shared with the program.
"""

import builtins
import hashlib
import importlib
import importlib.util
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.files import sources

_PREFIX = "_aicore_folder_"
_PLACED_NAME = re.compile(rf"{_PREFIX}\w+\.(\w+?)(?:_[0-9a-f]{{8}})?\b")
_NEVER_BESIDE = {*sys.stdlib_module_names, "aicore_emu", "numpy"}
"""A file of such a name, as `operator.py` may well be, hides nothing."""

_importing: ContextVar["Checkout"] = ContextVar("importing")
_copy: ContextVar[str] = ContextVar("copy", default="")
_checkouts: dict[str, "Checkout"] = {}
"""For each module in a folder's package, the checkout for which it was loaded."""
_path_seen: Counter[str] = Counter()
_added_by_any: dict[str, None] = {}


def without_places(text: str) -> str:
    """Takes out of the names of users' modules what says where their files lie."""
    return _PLACED_NAME.sub(r"\1", text)


class Checkout:
    """A user's file, and the folders in which its imports are looked for."""

    def __init__(self, file: str) -> None:
        self.file, self.folder, self.copy = file, os.path.dirname(file), _copy.get()
        self.added: list[str] = []
        self.loading = False
        stem = re.sub(r"\W", "_", os.path.splitext(os.path.basename(file))[0])
        # The same name in every process, for pickles.
        self.name = f"{self.package(self.folder)}.{stem}_{zlib.crc32(os.fsencode(file)):08x}"

    @classmethod
    def of(cls, file: str) -> "Checkout":
        """As it was loaded, with the folders that it added."""
        fresh = cls(file)
        return _checkouts.get(fresh.name, fresh)

    def load(self) -> ModuleType:
        sources.track(self.file)
        if self.name not in sys.modules:
            importlib.invalidate_caches()
            _new_on_path()
        self.loading = True
        token = _importing.set(self)
        try:
            return importlib.import_module(self.name)
        finally:
            _importing.reset(token)
            self.loading = False

    def package(self, folder: str) -> str:
        name = _PREFIX + self.copy + hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        if name not in sys.modules:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [folder]
            sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        return name

    def claim_new_folders(self) -> None:
        new = [folder for folder in _new_on_path() if not sources.is_library(folder)]
        self.added[:0] = new
        _added_by_any.update(dict.fromkeys(new))

    def find(self, top: str, importer: str) -> tuple[str, ModuleSpec] | None:
        """The folder and the spec of a top-level module, if it is one of this checkout's."""
        if top in _NEVER_BESIDE:
            return None
        others = [*filter(_on_path().__contains__, _added_by_any)] if _added_by_any else []
        itself = importer if importer == self.file else ""  # it may wrap a module of its own name
        found = [
            (folder, spec)
            for folder in dict.fromkeys([*self.added, self.folder, *others])
            if (spec := PathFinder.find_spec(top, [folder])) and spec.origin != itself
        ]
        if regular := [each for each in found if each[1].origin]:
            return regular[0]
        # A folder without `__init__.py` is a package only for want of a better one.
        return found[0] if found and not getattr(_main_program_spec(top), "origin", None) else None

    def full_name(self, top: str, importer: str) -> str:
        if (found := self.find(top, importer)) is None:
            return top
        folder, spec = found
        own = f"{self.package(folder)}.{top}"
        on_programs_path = top in sys.modules or folder not in _added_by_any
        shared = on_programs_path and _place(_main_program_spec(top)) == _place(spec)
        return top if shared and own not in sys.modules else own

    def imported_files(self, start: str | None = None) -> set[str]:
        """The checkout's files that import statements name, even those that have not yet run."""
        files = [start or self.file]
        for file in files:  # grows as it goes
            for dots, name in sources.import_statements(file):
                parts = name.split(".")
                if dots:
                    folders = [os.path.normpath(os.path.join(file, *[".."] * dots))]
                else:
                    folders = [found[0]] if (found := self.find(parts[0], file)) else []
                while parts and (spec := PathFinder.find_spec(parts.pop(0), folders)):
                    folders = list(spec.submodule_search_locations or ())
                    if spec.origin and spec.origin not in files:
                        files.append(spec.origin)
        return set(files)


@contextmanager
def fresh_copies() -> Iterator[None]:
    """In here users' files are run anew, beside the modules that they have given so far."""
    token = _copy.set(copy := f"copy{os.urandom(4).hex()}_")
    try:
        yield
    finally:
        _copy.reset(token)
        for name in [*sys.modules]:
            if name.startswith(_PREFIX + copy):
                del sys.modules[name]
                _checkouts.pop(name, None)


def in_fresh_copies() -> bool:
    return bool(_copy.get())


def _on_path() -> list[str]:
    return [os.path.realpath(folder) for folder in sys.path if isinstance(folder, str)]


def _new_on_path() -> list[str]:
    """What has been put on `sys.path` since the last call."""
    global _path_seen
    now = Counter(folder for folder in sys.path if isinstance(folder, str))
    new, _path_seen = now - _path_seen, now
    return [os.path.realpath(folder) for folder in new]


def _main_program_spec(top: str) -> ModuleSpec | None:
    with suppress(ValueError):  # a module that was made by hand
        return importlib.util.find_spec(top)
    return None


def _place(spec: ModuleSpec | None) -> list[str]:
    places = spec and ([spec.origin] if spec.origin else spec.submodule_search_locations)
    return [os.path.realpath(place) for place in places or ()]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        checkout = _importing.get(None) or _checkouts.get(name)
        checkout = checkout or _checkouts.get(name.rpartition(".")[0])
        if checkout is None:
            return None
        if name == checkout.name:
            loader = _Loader(name, checkout.file, checkout)
            return importlib.util.spec_from_file_location(
                name, checkout.file, loader=loader, submodule_search_locations=None
            )
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, checkout)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, checkout: Checkout) -> None:
        super().__init__(name, path)
        self.checkout = checkout

    def exec_module(self, module: ModuleType) -> None:
        sources.track(self.path)
        _checkouts[self.name] = self.checkout
        vars(module)["__builtins__"] = vars(builtins) | {
            "__import__": _Importer(self.path, self.checkout)
        }
        # Never from the bytecode cache, which misses two edits within a second.
        exec(self.source_to_code(self.get_data(self.path), self.path), vars(module))
        if self.checkout.loading:
            self.checkout.claim_new_folders()


class _Importer:
    """The `__import__` of one module, which serves its functions whenever they are called."""

    def __init__(self, file: str, checkout: Checkout) -> None:
        self.file, self.checkout = file, checkout
        self.full_names: dict[str, str] = {}
        self.tracked: set[tuple[str, ...]] = set()

    def __call__(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level:
            package = (globals or {}).get("__package__")
            full = importlib.util.resolve_name("." * level + name, package)
        else:
            full = self.full_name(name)
        self.load(full, fromlist or ())
        wanted = full if fromlist else full.rsplit(".", name.count("."))[0]
        return _Importlib(self) if wanted == "importlib" else sys.modules[wanted]

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        if name.startswith(".") and package:
            name = importlib.util.resolve_name(name, package)
        self.load(full := self.full_name(name), ())
        return sys.modules[full]

    def full_name(self, name: str) -> str:
        top, dot, rest = name.partition(".")
        if top not in self.full_names:
            # After the file has loaded, a new folder is the program's, unless this code adds it.
            if self.checkout.loading or "path" in sys._getframe(2).f_code.co_names:
                self.checkout.claim_new_folders()
            self.full_names[top] = self.checkout.full_name(top, self.file)
        return self.full_names[top] + dot + rest

    def load(self, full: str, members: Sequence[str]) -> None:
        is_standard = full.partition(".")[0] in _NEVER_BESIDE
        if is_standard or ((full, *members) in self.tracked and full in sys.modules):
            builtins.__import__(full, fromlist=members)
            return
        for name in (
            *sources.module_and_parents(full),
            *(f"{full}.{member}" for member in members),
        ):
            self.require_same_imports(name)
        token = _importing.set(self.checkout)
        try:
            sources.import_current(full, members, watched=full.startswith(_PREFIX))
        except ModuleNotFoundError:  # the import may be optional, and the file may yet be written
            self.full_names.pop(top := full.partition(".")[0], None)
            sources.track(os.path.join(self.checkout.folder, f"{top}.py"), self.file)
            raise
        finally:
            _importing.reset(token)
            sources.depend(self.file, sources.label_of(full, members))
        self.tracked.add((full, *members))

    def require_same_imports(self, name: str) -> None:
        """A module that two checkouts have in common can import from only one of them."""
        ours, first = self.checkout, _checkouts.get(name)
        file = sources.file_of_module(sys.modules.get(name))
        if not (first and file) or (first.folder, first.added) == (ours.folder, ours.added):
            return
        for other in ours.imported_files(file) - first.imported_files(file):
            raise EmulatorError(
                f"{file} is loaded already for {first.file}, and so would not import {other}; "
                "give each checkout its own copy of it"
            )


class _Importlib(ModuleType):
    """`importlib`, with an `import_module` that finds what an import statement would."""

    def __init__(self, importer: _Importer) -> None:
        super().__init__("importlib")
        self.import_module, self.__import__ = importer.import_module, importer

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib, name)
