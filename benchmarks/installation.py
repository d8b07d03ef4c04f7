"""One version of the project, run in processes of its own and with a compile cache of its own."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

# Each package, and its folder in a checkout.
FOLDERS = {"aicore_emu": "aicore_emu", "aicore_kernels": "kernels", "aicore_tilings": "tilings"}
WORKER = Path(__file__).with_name("worker.py")


class Installation:
    """`root` is a checkout, or a folder into which a release was installed."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch, self.cache = root.resolve(), scratch, scratch / "cache"
        packages = scratch / "packages"
        packages.mkdir()
        for name, folder in FOLDERS.items():
            source = self.root / (name if (self.root / name).is_dir() else folder)
            if not source.is_dir():
                raise FileNotFoundError(f"{root} holds no package {name}")
            (packages / name).symlink_to(source)
        self.variables = os.environ | {
            "PYTHONPATH": str(packages),
            "AICORE_EMU_CACHE": str(self.cache),
        }
        # These fill the bytecode cache, so that a cold run is cold in nothing but compiled code.
        self.python("-m", "compileall", "-q", *packages.iterdir())
        self.python("-c", "import aicore_emu.cli, numba; numba.njit(lambda: 0)()")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.worker = subprocess.Popen(
            [sys.executable, WORKER], cwd=scratch, env=self.variables, **pipes
        )
        self.version, imported = self._answer()
        # A checkout that is not installed would report the version of the one that is.
        if (project := self.root / "pyproject.toml").exists():
            self.version = tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
        assert Path(imported).is_relative_to(packages), f"the worker imported {imported}"

    def python(self, *arguments: str | Path, **variables: str) -> bytes:
        command, variables = [sys.executable, *arguments], self.variables | variables
        done = subprocess.run(command, cwd=self.scratch, env=variables, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout

    def command(self, line: str, **variables: str) -> dict[str, Any]:
        """The JSON report of an `aicore-emu` command, which runs in `scratch`."""
        return json.loads(self.python("-m", "aicore_emu", *line.split(), "--json", **variables))

    def ask(self, request: str, **arguments: Any) -> Any:
        print(json.dumps([request, arguments]), file=self.worker.stdin, flush=True)
        return self._answer()

    def _answer(self) -> Any:
        line = self.worker.stdout.readline()
        assert line, f"the worker for {self.root} has stopped"
        return json.loads(line)

    def close(self) -> None:
        self.worker.communicate()


class RemoteRun:
    """An `ae.run` in an installation's worker. Calling it gives the outputs."""

    def __init__(
        self,
        installation: Installation,
        op: str | Path,
        inputs: dict[str, np.ndarray],
        **options: Any,
    ) -> None:
        self.installation = installation
        np.savez(installation.scratch / "inputs.npz", **inputs)
        installation.ask("prepare", op=str(op), options=options)

    def __call__(self) -> dict[str, np.ndarray]:
        self.installation.ask("save_outputs")
        with np.load(self.installation.scratch / "outputs.npz") as outputs:
            return dict(outputs)

    def seconds(self) -> float:
        return self.installation.ask("seconds")
