"""One linear layer in W8A8: DynamicQuant on its input, then `quant_matmul` with int8 weights.

    python examples/w8a8_linear.py
    python examples/w8a8_linear.py --weight model.safetensors:lm_head.weight --x inputs.safetensors

What is not given is generated. The result is compared with the same layer in float32.
"""

import argparse
import sys

import numpy as np

import aicore_emu as ae
from aicore_emu.files.tensors import TensorSource

TOKENS, FEATURES = 64, 1024


def read(source: str | None, name: str) -> np.ndarray | None:
    if source is None:
        return None
    file = TensorSource.parse(source)
    if file.is_raw:
        raise ae.EmulatorError(f"{file} is raw bytes with no shape; use safetensors, npy or npz")
    tensor = file.read(name)
    if "float" not in tensor.dtype.name or not tensor.size or not tensor.ndim:
        raise ae.EmulatorError(f"{name} must hold floats, not {tensor.dtype} {list(tensor.shape)}")
    if not np.isfinite(tensor.astype(np.float32)).all():
        raise ae.EmulatorError(f"{name} holds infinity or NaN")
    return tensor


def layer(args: argparse.Namespace) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """x as [tokens, in], the weight as [out, in], and the bias."""
    rng = np.random.default_rng(0)
    x, weight, bias = (read(getattr(args, name), name) for name in ("x", "weight", "bias"))
    if weight is None:
        features = FEATURES if x is None else x.shape[-1]
        weight = rng.standard_normal((FEATURES, features), np.float32) / features**0.5
    if x is None:
        x = rng.standard_normal((TOKENS, weight.shape[-1]), np.float32)
    if weight.shape[1:] != x.shape[-1:]:
        raise ae.EmulatorError(
            f"x has {x.shape[-1]} features, so the weight must be [out, {x.shape[-1]}], "
            f"not {list(weight.shape)}"
        )
    return x.reshape(-1, x.shape[-1]), weight.astype(np.float32), bias


def quantise_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Done once, offline: int8 as [in, out], and a scale for each output."""
    peak = np.abs(weight).max(axis=1)
    scale = np.where(peak > 0, peak / 127, 1).astype(np.float32)
    return np.rint(weight.T / scale).astype(np.int8), scale


def report(args: argparse.Namespace) -> None:
    x, weight, bias = layer(args)
    bias = None if bias is None else bias.astype(np.float32)
    dtype = ae.DType[args.dtype or ("bfloat16" if x.dtype.name == "bfloat16" else "float16")]
    weight_int8, weight_scale = quantise_weight(weight)

    tokens = ae.run("dynamic_quant", {"x": x.astype(dtype.storage)}, soc=args.soc).outputs
    inputs = {
        "x1": tokens["y"],
        "x2": weight_int8,
        "scale": weight_scale,
        "pertoken_scale": tokens["scale"],
        "bias": bias,
    }
    result = ae.run("quant_matmul", inputs, soc=args.soc, out_dtype=dtype)

    exact = x.astype(np.float32) @ weight.T + (0 if bias is None else bias)
    error = result.outputs["y"].astype(np.float32) - exact
    print(f"{list(x.shape)} x {list(weight.T.shape)} in {dtype} on {result.soc}")
    print(f"relative error: {np.linalg.norm(error) / (np.linalg.norm(exact) or 1):.3%}")
    print(f"largest error:  {np.abs(error).max():.4g}, of values up to {np.abs(exact).max():.4g}")


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, shape in (("x", "[..., in]"), ("weight", "[out, in]"), ("bias", "[out]")):
        parser.add_argument(f"--{name}", metavar="FILE[:TENSOR]", help=shape)
    parser.add_argument("--dtype", choices=("float16", "bfloat16"), help="by default, that of x")
    parser.add_argument("--soc")
    try:
        report(parser.parse_args(argv))
    except ae.EmulatorError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
