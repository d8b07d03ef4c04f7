"""The bugs that mutation.py plants, each a change to one line.

They were chosen without sight of the search. Never drop or alter one because a search misses it.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
COPIED = {"examples": "examples", "kernels": "aicore_kernels", "tilings": "aicore_tilings"}
"""The repository's folders, and the names under which their copies are found."""


@dataclass(frozen=True)
class Mutant:
    subject: str
    bug: str
    file: str
    old: str
    """Occurs once in the file. It may take in a neighbouring line, to be unique."""
    new: str
    witness: dict[str, object]
    """A case, worked out from the source, that the original passes and the mutant should fail."""

    @property
    def name(self) -> str:
        return f"{self.subject}/{self.bug}"

    def mutated(self) -> str:
        text = (ROOT / self.file).read_text(encoding="utf-8")
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"{self.name}: {self.file} has {self.old!r} {count} times")
        return text.replace(self.old, self.new)


def copy_sources(folder: Path, mutant: Mutant | None = None) -> None:
    for source, name in COPIED.items():
        shutil.copytree(ROOT / source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    if mutant:
        source, rest = mutant.file.split("/", 1)
        (folder / COPIED[source] / rest).write_text(mutant.mutated(), encoding="utf-8")


MUTANTS: list[Mutant] = []


def _in(subject: str, file: str) -> Callable[..., None]:
    def plant(bug: str, old: str, new: str, **witness: object) -> None:
        MUTANTS.append(Mutant(subject, bug, file, old, new, witness))

    return plant


plant = _in("add", "examples/add.py")
plant("floor-for-cores", "ceil_div(length, per_core)", "length // per_core", shape=[17])
plant("output-not-in-budget", "(3 * BUFFERS)", "(2 * BUFFERS)", shape=[1000000])
plant(
    "no-guard-for-empty",
    "max(1, ceil_div(length, soc.cores))",
    "ceil_div(length, soc.cores)",
    shape=[0],
)
plant(
    "32-bit-start",
    "asc.get_block_idx() * tiling.coreLength",
    "asc.u32(asc.get_block_idx() * tiling.coreLength)",
    shape=[2**32 + 2**28],
)
plant("inclusive-stop", "range(first, stop, ", "range(first, stop - 1, ", shape=[17])

plant = _in("add_cpp", "examples/add.cpp")
plant("32-bit-start", "uint64_t first =", "uint32_t first =", shape=[2**32 + 2**28])
plant(
    "buffer-sized-for-half",
    "zQueue, BUFFERS, tileLength * sizeof(T)",
    "zQueue, BUFFERS, tileLength * sizeof(half)",
    shape=[4096],
    dtype="float32",
)
plant("one-tile-too-many", "start < stop;", "start <= stop;", shape=[768])

plant = _in("rms_norm", "examples/rms_norm.py")
plant("no-align-up", "rows), align_up(length, PER_BLOCK)", "rows), length", shape=[40000, 34])
plant("scratch-not-in-budget", "- 3 * 4 * pitch", "- 2 * 4 * pitch", shape=[1, 10000])
plant("no-row-fits", "rows_that_fit < 1", "rows_that_fit < 0", shape=[1, 10000])
plant("one-head-core-too-many", "core < tiling.head", "core <= tiling.head", shape=[49, 64])
plant("length-for-pitch", "range(0, rows * pitch,", "range(0, rows * length,", shape=[480, 17])
plant("mean-over-padding", "steers=False) / length", "steers=False) / pitch", shape=[1, 17])

plant = _in("clip", "examples/folders/clip/op_host/clip.cpp")
plant("32-bit-total", "const uint64_t total", "const uint32_t total", shape=[2**32 + 256])
plant("floor-for-grains", "CeilDiv(total, grain)", "total / grain", shape=[100])
plant("no-guard-for-empty", "total == 0 || low > high", "low > high", shape=[0])

plant = _in("clip", "examples/folders/clip/op_kernel/clip.cpp")
plant("signed-start", "ClipTile(uint64_t start", "ClipTile(int32_t start", shape=[2**31 + 2**20])
plant("tail-runs-into-next-core", "= stop - start", "= plan.totalLength - start", shape=[2000000])

plant = _in("scale_shift", "examples/folders/scale_shift/op_host/scale_shift_tiling.cpp")
plant("bias-not-in-budget", "hasBias ? 5 : 4", "4", shape=[1, 20000], bias_shape=[20000])
plant(
    "floor-for-blocks",
    "CeilDiv(columns, elementsInBlock)",
    "columns / elementsInBlock",
    shape=[1, 15],
)

plant = _in("scale_shift", "examples/folders/scale_shift/op_kernel/scale_shift.cpp")
plant("bias-without-offset", "biasGm[column]", "biasGm", shape=[1, 20000], bias_shape=[20000])
plant("32-bit-start", "RunTile(uint64_t start", "RunTile(uint32_t start", shape=[65600, 65536])
plant(
    "head-rows-on-tail-core",
    "Smaller(firstRow + plan.coreRows, plan.rows)",
    "firstRow + plan.coreRows",
    shape=[49, 16],
)
plant("no-barrier-before-bias", "PipeBarrier<PIPE_V>();", "", shape=[2, 64], bias_shape=[64])
plant("bias-never-freed", "biasQueue.FreeTensor(bias);", "", shape=[1, 20000], bias_shape=[20000])

plant = _in("dynamic_quant", "tilings/dynamic_quant/b910.py")
plant("smooth-not-in-budget", "15 if params.smooth else 11", "11", shape=[2, 16000], smooth=True)
plant("no-align-up", "align_up(params.row_length, 16)", "params.row_length", shape=[20000, 49])
plant("head-rows-on-tail-core", "rows - (cores - 1) * head", "head", shape=[5, 4096])
plant("no-limit-on-repeats", "min(16320, align_down(", "min(65535, align_down(", shape=[2, 17000])
plant(
    "groups-not-in-budget",
    "* pitch + 4 * align_up(params.experts, 8)",
    "* pitch",
    shape=[2, 11488],
    smooth=True,
    groups=1024,
)
plant(
    "two-buffers-where-one-fits", "if two_buffers < room", "if one_buffer < room", shape=[2, 17001]
)

plant = _in("dynamic_quant", "kernels/dynamic_quant/shares.py")
plant("always-a-tail-chunk", "+ (1 if self.tail else 0)", "+ 1", shape=[2, 20480])
plant("if-for-while", "while end <= row", "if end <= row", shape=[8, 64], smooth=True, groups=4)

plant = _in("dynamic_quant", "kernels/dynamic_quant/copies.py")
plant(
    "no-sync-for-groups",
    "hand_over(asc.HardEvent.MTE2_S)",
    "pass",
    shape=[8, 64],
    smooth=True,
    groups=4,
)

plant = _in("dynamic_quant", "kernels/dynamic_quant/b910/chunked.py")
plant(
    "wrong-offset-for-smooth",
    "group.index * length",
    "group.index * chunks.size",
    shape=[2, 12000],
    smooth=True,
    groups=2,
)
plant(
    "offsets-not-in-budget",
    "(4 if gm.symmetric else 8)",
    "4",
    shape=[100000, 12000],
    smooth=True,
    symmetric=False,
)

plant = _in("dynamic_quant", "kernels/dynamic_quant/b910/row_by_row.py")
plant("pitch-of-x-for-y", "y[index * y_pitch :]", "y[index * x_pitch :]", shape=[96, 48])

plant = _in("layernorm_grad_beta", "tilings/layernorm_grad_beta/strategies.py")
plant("outputs-not-in-budget", "2 * (params.rows + 1)", "2 * params.rows", shape=[1, 100, 256])
plant("floor-for-runs", "ceil_div(length, LANES)", "length // LANES", shape=[1, 2, 65])

plant = _in("layernorm_grad_beta", "tilings/layernorm_grad_beta/routine.py")
plant(
    "tail-a-chunk-early",
    "return norm_tilings.layernorm_grad_beta(shape, stack_bytes, params.dtype.sizeof())",
    "t = norm_tilings.layernorm_grad_beta(shape, stack_bytes, params.dtype.sizeof()); "
    "return t.replace(inputTailPos=(t.loopRound - 1) * t.oneCalSize)",
    shape=[1, 100, 256],
)

plant = _in("layernorm_grad_beta", "kernels/layernorm_grad_beta/split_h.py")
plant(
    "no-barrier-between-strips",
    "beta_out, beta)\n        barrier()",
    "beta_out, beta)\n        pass",
    shape=[1, 2, 60000],
)
plant(
    "signed-row-offset",
    "rows.start * self.row_length +",
    "asc.i32(rows.start * self.row_length) +",
    shape=[1, 66000, 32768],
)

plant = _in("arange", "tilings/arange/strategies.py")
plant(
    "floor-plus-one", "unitLoops=ceil_div(length, unit)", "unitLoops=length // unit + 1", end=2456
)

plant = _in("arange", "kernels/arange/kernels.py")
plant("whole-last-tile-is-empty", "tiling.tailNum or unit", "tiling.tailNum", end=2456)
plant(
    "former-tail-on-tail-core",
    "(tiling.formerTailNum if former else tiling.tailTailNum)",
    "tiling.formerTailNum",
    end=784,
    dtype="int16",
)

plant = _in("quant_matmul", "kernels/quant_matmul/tiles.py")
plant("last-band-is-whole", "min(band, down - first)", "band", shape=[13000, 4096, 1024])
plant(
    "bias-of-first-matrix",
    "(matrix * n if tiling.isBatchBias else 0) + left",
    "left",
    shape=[16, 32, 32],
    batch=2,
    bias_dtype="int32",
    batch_bias=True,
    out_dtype="int32",
)

plant = _in("quant_matmul", "kernels/quant_matmul/kernel.py")
plant(
    "floor-for-half",
    "asc.ceil_div(tile.rows, 2)",
    "tile.rows // 2",
    shape=[3, 32, 32],
    out_dtype="bfloat16",
)
plant(
    "slot-reused-too-soon",
    "turn >= SLOTS",
    "turn > SLOTS",
    shape=[4096, 32, 2048],
    out_dtype="bfloat16",
)

plant = _in("quant_matmul", "kernels/quant_matmul/cube.py")
plant("stride-limit-off-by-one", "stride <= MAX_LAST_DIM", "stride <= 65536", shape=[1, 32, 65536])

plant = _in("fixpipe_dequant", "tilings/fixpipe_dequant/strategies.py")
plant("half-a-block-of-bytes", "32 if merged else 16", "16", shape=[16, 16], quant_mode="VREQ8")

plant = _in("fixpipe_dequant", "kernels/fixpipe_dequant/kernel.py")
plant("stale-scales", "(across > 1 or tile == own.start)", "tile == own.start", shape=[512, 2048])
