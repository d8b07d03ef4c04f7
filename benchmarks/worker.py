"""Serves an `Installation`, one JSON line for each request. It uses only what 0.1.0 made public."""

import importlib
import json
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import aicore_emu as ae


class Worker:
    def prepare(self, op: str, options: dict[str, Any]) -> None:
        os.environ["AICORE_EMU_FUSION"] = options.pop("fusion", "never")  # 0.1.0 ignores it
        if op.endswith(".py"):
            sys.path.insert(0, str(Path(op).parent))
            op = getattr(importlib.import_module(Path(op).stem), Path(op).stem)
        with np.load("inputs.npz") as inputs:
            self.op, self.inputs, self.options = op, dict(inputs), options

    def run(self) -> Mapping[str, np.ndarray]:
        result = ae.run(self.op, self.inputs, **self.options)
        if self.options.get("clock"):
            assert result.profile.us > 0  # the prediction is made when it is first read
        return result.outputs

    def save_outputs(self) -> None:
        np.savez("outputs.npz", **self.run())

    def seconds(self) -> float:
        start = time.perf_counter()
        self.run()
        return time.perf_counter() - start


if __name__ == "__main__":
    worker = Worker()
    print(json.dumps([ae.__version__, ae.__file__]), flush=True)
    for line in sys.stdin:
        request, arguments = json.loads(line)
        print(json.dumps(getattr(worker, request)(**arguments)), flush=True)
