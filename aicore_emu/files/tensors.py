"""Tensor files: `.npy`, `.npz`, `.safetensors`, and raw `.bin`."""

import difflib
import re
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import safetensors
import safetensors.numpy

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.paths import user_path
from aicore_emu.host_memory import require_memory
from aicore_emu.tensors import TensorSpec, as_array

_SINGLE, _ARCHIVES = (".npy", ".bin"), (".npz", ".safetensors")
_FORMATS = ".npy, .npz, .safetensors or .bin"
_SOURCE = re.compile(r"(.*?\.(?:npy|npz|safetensors|bin))(?::(.+))?", re.IGNORECASE)

# NumPy's format has no name for these, so they are stored as a record of one field that names them.
_RECORDS = {
    dtype.name: np.dtype([(dtype.name, f"<u{dtype.sizeof()}")])
    for dtype in (DType.bfloat16, DType.float8_e4m3fn, DType.float8_e5m2)
}
_SAFETENSORS_FP8 = {"F8_E4M3": DType.float8_e4m3fn, "F8_E5M2": DType.float8_e5m2}


@dataclass(frozen=True)
class TensorSource:
    """Where a tensor lies: a file, and for an archive perhaps the name within it."""

    path: Path
    tensor: str | None = None

    @classmethod
    def parse(cls, text: str) -> "TensorSource":
        """From `FILE` or `FILE:TENSOR`."""
        match = _SOURCE.fullmatch(text.strip())
        if not match:
            raise EmulatorError(f"cannot read {text}: a tensor file ends in {_FORMATS}")
        source = cls(user_path(match[1]), match[2])
        if source.tensor and not source.is_archive:
            raise EmulatorError(f"{source.path} holds one tensor; leave out :{source.tensor}")
        return source

    def __str__(self) -> str:
        return f"{self.path}:{self.tensor}" if self.tensor else str(self.path)

    @property
    def is_raw(self) -> bool:
        return _format(self.path) == ".bin"

    @property
    def is_archive(self) -> bool:
        return _format(self.path) in _ARCHIVES

    def names(self) -> list[str]:
        """The tensors in an archive."""
        with _reading(self.path):
            if _format(self.path) == ".npz":
                with zipfile.ZipFile(self.path) as archive:
                    return [n[:-4] for n in archive.namelist() if n.endswith(".npy")]
            with safetensors.safe_open(self.path, "np") as file:
                return list(file.keys())

    def read(self, name: str, spec: TensorSpec | None = None) -> np.ndarray:
        """The tensor to use as `name`. `spec` says what the bytes of a raw file are."""
        with _reading(self.path):
            if self.is_raw:
                assert spec is not None
                array = _read_raw(self.path, spec)
            elif not self.is_archive:
                require_memory(self.path.stat().st_size, str(self.path))
                with self.path.open("rb") as stream:
                    array = np.lib.format.read_array(stream, allow_pickle=False)
            elif _format(self.path) == ".npz":
                array = _read_npz(self.path, self._choose(name))
            else:
                array = _read_safetensors(self.path, self._choose(name))
        return as_array(name, _restore_dtype(array))

    def _choose(self, wanted: str) -> str:
        names = self.names()
        name = self.tensor or (names[0] if len(names) == 1 else wanted)
        if name in names:
            return name
        shown = difflib.get_close_matches(name, names, 6, 0) if len(names) > 6 else names
        more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
        raise EmulatorError(
            f"{self.path} has no tensor {name}; it holds {', '.join(shown) or 'none'}{more}"
            + ("" if self.tensor or not names else f"; pick one with {self.path}:TENSOR")
        )


def _format(path: Path) -> str:
    return "." + path.name.rpartition(".")[2].lower()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        path.open("rb").close()  # for the system's own words, whichever library reads it
        yield
    except OSError as error:
        raise EmulatorError(f"cannot read {path}: {error.strerror or error}") from error
    except MemoryError as error:
        raise EmulatorError(f"cannot read {path}: its tensor is too large for memory") from error
    except (
        ValueError,
        EOFError,
        OverflowError,
        RuntimeError,
        SyntaxError,
        TypeError,
        tokenize.TokenError,
        zipfile.BadZipFile,
        zlib.error,
        safetensors.SafetensorError,
    ) as error:
        if "'<f1'" in str(error):
            raise EmulatorError(
                f"cannot read {path}: NumPy saved its float8_e5m2 as <f1, a type that NumPy "
                "cannot load; save the tensor as .safetensors"
            ) from error
        raise EmulatorError(
            f"cannot read {path}: it is truncated, or not a {_format(path)} file of numbers "
            f"({' '.join(str(error).split())})"
        ) from error


def _read_raw(path: Path, spec: TensorSpec) -> np.ndarray:
    size = path.stat().st_size
    if not spec.nbytes <= size <= spec.nbytes + spec.slack:
        raise EmulatorError(f"{path} has {size:,} bytes, but {spec} takes {spec.nbytes:,}")
    require_memory(size, str(path))
    data = np.fromfile(path, np.uint8, spec.nbytes)
    return data.view(spec.dtype.storage).reshape(spec.storage_shape)


def _read_npz(path: Path, name: str) -> np.ndarray:
    with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as stream:
        require_memory(archive.getinfo(f"{name}.npy").file_size, f"{path}:{name}")
        return np.lib.format.read_array(stream, allow_pickle=False)


def _read_safetensors(path: Path, name: str) -> np.ndarray:
    with safetensors.safe_open(path, "np") as file:
        code = file.get_slice(name).get_dtype()
        if code == "BF16":
            import ml_dtypes  # noqa: F401 (teaches NumPy the name that safetensors asks for)
        if not code.startswith(("F4", "F6", "F8")):
            return file.get_tensor(name)
    if code not in _SAFETENSORS_FP8:
        raise EmulatorError(f"{path}:{name} is {code}, a dtype that the chip lacks")
    # The library's NumPy side lacks the 8-bit floats, and gives bytes only for a whole file.
    require_memory(2 * path.stat().st_size, str(path))
    entry = dict(safetensors.deserialize(path.read_bytes()))[name]
    return np.frombuffer(entry["data"], _SAFETENSORS_FP8[code].storage).reshape(entry["shape"])


def _restore_dtype(array: np.ndarray) -> np.ndarray:
    for name, record in _RECORDS.items():
        if array.dtype == record:
            return array.view(DType[name].storage)
    # What `np.save` makes of bfloat16, the only 2-byte type that it has no name for, and of fp8.
    if array.dtype == np.dtype("V2"):
        return array.view(DType.bfloat16.storage)
    return array.view(np.uint8) if array.dtype == np.dtype("V1") else array


def check_format(path: Path, names: Collection[str]) -> None:
    """Refuse a file whose format cannot hold these tensors."""
    if _format(path) not in _SINGLE + _ARCHIVES:
        raise EmulatorError(f"cannot write {path}: a tensor file ends in {_FORMATS}")
    if _format(path) in _SINGLE and len(names) != 1:
        raise EmulatorError(
            f"{path} can hold one tensor, not {', '.join(names)}; "
            f"write NAME={path}, or use .npz or .safetensors"
        )


def write_tensors(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    """Write the format that the file's name calls for, atomically."""
    check_format(path, tensors)
    arrays = {name: as_array(name, tensor) for name, tensor in tensors.items()}
    records = {name: a.view(_RECORDS.get(a.dtype.name, a.dtype)) for name, a in arrays.items()}
    with atomic_write(path) as stream:
        match _format(path):
            case ".safetensors":
                stream.write(safetensors.numpy.save(arrays))
            case ".npz":
                _write_npz(stream, records)
            case ".npy":
                np.save(stream, next(iter(records.values())))
            case _:
                stream.write(next(iter(arrays.values())).reshape(-1).view(np.uint8).data)


def _write_npz(stream: BinaryIO, arrays: Mapping[str, np.ndarray]) -> None:
    """`np.savez` would take a tensor named `file` or `allow_pickle` for its own argument."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
