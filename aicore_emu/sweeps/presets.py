"""The linear layers of some open language models, unsharded, by token count."""

from collections.abc import Iterator, Sequence
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.stored import parse_params
from aicore_emu.sweeps.rows import Row

Layers = dict[str, tuple[int, int]]
"""The inputs and outputs of each."""

ALL = "presets"
TOKENS = (1, 8, 32, 128, 512, 2048, 4096, 8192)
_HEAD = 128


def _dense(hidden: int, ffn: int, heads: int, kv_heads: int) -> Layers:
    return {
        "qkv": (hidden, (heads + 2 * kv_heads) * _HEAD),
        "o": (heads * _HEAD, hidden),
        "gate_up": (hidden, 2 * ffn),
        "down": (ffn, hidden),
    }


MODELS: dict[str, Layers] = {
    "llama2-7b": _dense(4096, 11008, 32, 32),
    "llama2-13b": _dense(5120, 13824, 40, 40),
    "llama3-8b": _dense(4096, 14336, 32, 8),
    "llama3-70b": _dense(8192, 28672, 64, 8),
    "qwen2.5-7b": _dense(3584, 18944, 28, 4),
    "qwen2.5-72b": _dense(8192, 29568, 64, 8),
    "qwen3-32b": _dense(5120, 25600, 64, 8),
    "deepseek-v3": {
        "q_a": (7168, 1536),
        "q_b": (1536, 24576),
        "kv_a": (7168, 576),
        "kv_b": (512, 32768),
        "o": (16384, 7168),
        "gate_up": (7168, 36864),
        "down": (18432, 7168),
        "expert_gate_up": (7168, 4096),
        "expert_down": (2048, 7168),
    },
}


def read_preset(op: Operator[Any], name: str, tokens: Sequence[int]) -> Iterator[Row]:
    """A case that several layers share comes once, under the name of the first."""
    if op.params_for_layer is None:
        raise EmulatorError(f"{op.name} has no presets, since it lacks params_for_layer")
    seen = set()
    for model in MODELS if name == ALL else [name]:
        for layer, sizes in MODELS[model].items():
            for count in tokens:
                params = parse_params(op, call_hook(op, "params_for_layer", count, *sizes))
                if repr(params) not in seen:
                    seen.add(repr(params))
                    yield {"params": params, "label": f"{model} {layer}"}
