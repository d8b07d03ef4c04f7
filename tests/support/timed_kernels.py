"""The vendor's microbenchmarks, as any user would write them."""

import math

import aicore_emu as ae
import aicore_emu.lang as asc

Event = asc.HardEvent
PATTERNS = (
    "once",
    "repeat_whole",
    "repeat_quarters",
    "all_cores_same_order",
    "all_cores_staggered",
)
ONCE, WHOLE, QUARTERS, SAME_ORDER, STAGGERED = range(5)


def whole_ub(size, dtype):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, size)
    return buffer.get(dtype)


def own_rows(rows):
    """The first row and the count. The first cores take one more."""
    each, extra = rows // asc.get_block_num(), rows % asc.get_block_num()
    core = asc.get_block_idx()
    return core * each + min(core, extra), each + (1 if core < extra else 0)


@asc.kernel(auto_sync=False)
def add(x, y, z, rows, columns, tile, buffers, bypass, scalar, ub_size, x0, y0, z0, x1, y1, z1):
    ub = whole_ub(ub_size, x.dtype)
    if bypass:
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        y.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    first, count = own_rows(rows)
    start, stop = first * columns, (first + count) * columns
    for slot in range(buffers):
        asc.set_flag(Event.V_MTE2, slot)
        asc.set_flag(Event.MTE3_V, slot)
    for at in range(start, stop, tile):
        slot, length = (at - start) // tile % buffers, min(tile, stop - at)
        a, b = ub[(x1 if slot else x0) // 2 :], ub[(y1 if slot else y0) // 2 :]
        c = ub[(z1 if slot else z0) // 2 :]
        asc.wait_flag(Event.V_MTE2, slot)
        asc.data_copy(a, x[at:], length)
        asc.data_copy(b, y[at:], length)
        asc.set_flag(Event.MTE2_V, slot)
        asc.wait_flag(Event.MTE2_V, slot)
        asc.wait_flag(Event.MTE3_V, slot)
        if scalar:
            asc.set_flag(Event.V_S)
            asc.wait_flag(Event.V_S)
            for index in range(length):
                c.set_value(index, a.get_value(index) + b.get_value(index))
            asc.set_flag(Event.S_V)
            asc.wait_flag(Event.S_V)
        else:
            asc.add(c, a, b, length)
        asc.set_flag(Event.V_MTE2, slot)
        asc.set_flag(Event.V_MTE3, slot)
        asc.wait_flag(Event.V_MTE3, slot)
        asc.data_copy(z[at:], c, length)
        asc.set_flag(Event.MTE3_V, slot)
    for slot in range(buffers):
        asc.wait_flag(Event.V_MTE2, slot)
        asc.wait_flag(Event.MTE3_V, slot)


def load_tile(buffer, source, rows, width, columns, to_l1):
    if to_l1:
        layout = asc.Nd2NzParams(1, rows, width, 0, columns, asc.align_up(rows, 16), 1, 0)
        asc.data_copy(buffer, source, layout)
    else:
        bursts = asc.DataCopyExtParams(rows, 2 * width, 2 * (columns - width))
        asc.data_copy_pad(buffer, source, bursts)


def load_matrix(x, rows, columns, height, width, pattern, bypass, to_l1):
    pipe = asc.TPipe()
    home = asc.TBuf(asc.TPosition.A1) if to_l1 else asc.TBuf()
    pipe.init_buffer(home, 2 * asc.align_up(height, 16 if to_l1 else 1) * width)
    buffer = home.get(x.dtype)
    if bypass:
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    first, count = own_rows(rows)
    if pattern >= SAME_ORDER:
        first, count = first if pattern == STAGGERED else 0, rows
    part = columns // 4 if pattern == QUARTERS else columns
    for left in range(0, columns, part):
        for _ in range(4 if WHOLE <= pattern <= QUARTERS else 1):
            done = 0
            while done < count:
                top = (first + done) % rows
                taken = min(height, count - done, rows - top)
                for column in range(left, left + part, width):
                    length = min(width, left + part - column)
                    load_tile(buffer, x[top * columns + column :], taken, length, columns, to_l1)
                done += taken


@asc.kernel(auto_sync=False)
def copy_to_ub(x, rows, columns, height, width, pattern, bypass):
    load_matrix(x, rows, columns, height, width, pattern, bypass, False)


@asc.kernel(cores="cube", auto_sync=False)
def copy_to_l1(x, rows, columns, height, width, pattern, bypass):
    load_matrix(x, rows, columns, height, width, pattern, bypass, True)


@asc.kernel
def add_loop(calls, repeats, src0, src1, dst, block_stride, repeat_stride, ub_size):
    ub = whole_ub(ub_size, asc.float32)
    strides = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)
    for _ in range(calls):
        asc.add(ub[dst // 4 :], ub[src0 // 4 :], ub[src1 // 4 :], 64, repeats, strides)


def halves(shape, role="input"):
    return ae.GlobalMemory(dtype=asc.float16, nbytes=2 * math.prod(shape), role=role)


def time_add(soc, block_dim, shape, tile_elems, buffers, ub_addrs, **more):
    switches = more.get("l2_bypass_inputs", False), more.get("scalar_loop", False)
    tensors = halves(shape), halves(shape), halves(shape, "output")
    soc = ae.soc(soc, ub_size=256 << 10)  # on the 950 they also use the 8 KiB that are reserved
    places = soc.ub_size, *ub_addrs[0], *ub_addrs[-1]
    return dry(add, [*tensors, *shape, tile_elems, buffers, *switches, *places], soc, block_dim)


def dry(kernel, arguments, soc, block_dim):
    options = {"soc": soc, "block_dim": block_dim, "checks": "basic"}
    return ae.launch(kernel, arguments, dry=True, clock=True, **options).profile


def predict_row(row):
    """The microseconds for one published measurement."""
    params, soc, block_dim = row["params"], row["soc"], row["block_dim"]
    if row["op"] == "add":
        if params["scalar_loop"]:  # 200 million instructions, all rows alike: time one in 64
            few = params | {"shape": [params["shape"][0] // 64, params["shape"][1]]}
            profile = time_add(soc, block_dim, **few)
            return profile.launch_us + 64 * (profile.us - profile.launch_us)
        return time_add(soc, block_dim, **params).us
    if row["op"] == "data_copy":
        kernel = copy_to_l1 if params["dst"] == "L1" else copy_to_ub
        walk = *params["shape"], *params["tile"], PATTERNS.index(params["pattern"])
        return dry(
            kernel, [halves(params["shape"]), *walk, row["l2"] == "bypass"], soc, block_dim
        ).us
    names = "src0", "src1", "dst", "src0_blk_stride", "src0_rep_stride"
    arguments = [params["calls"], params["shape"][0] // 64, *map(params.get, names)]
    profile = dry(add_loop, [*arguments, ae.soc(soc).ub_physical], soc, 1)
    return profile.us - profile.launch_us  # timed on the chip


def predict_linear(row):
    """DynamicQuant and then the matmul, each estimated with the defaults."""
    m, k, n = row["params"]["shape"]
    quant = ae.estimate("dynamic_quant", soc=row["soc"], shape=(m, k), dtype="bfloat16")
    options = {"out_dtype": "bfloat16", "weight_format": "NZ", "pertoken_scale": True}
    return quant.us + ae.estimate("quant_matmul", soc=row["soc"], shape=(m, k, n), **options).us
