"""What Ascend C's basic API has and the language lacks: names, and what can stand in for them."""

from collections.abc import Iterator
from typing import NamedTuple

_CALLS = {
    # Vector arithmetic.
    "muls_cast": "muls, then cast",
    "abs_sub fused_abs_sub": "sub, then abs",
    "exp_sub fused_exp_sub": "sub, then exp",
    "neg": "muls by -1",
    "prelu": "mul, compare_scalar and select",
    "ands ors": "duplicate, then bitwise_and or bitwise_or",
    "truncate": "cast from float32 to float32",
    "bilinear_interpolation": "gather and mul_add_dst",
    "mull vector_padding": "",
    # Reductions, selection and order.
    "reduce_repeat repeat_reduce_sum": "whole_reduce_sum, whole_reduce_max or whole_reduce_min",
    "reduce_data_block": "block_reduce_sum, block_reduce_max or block_reduce_min",
    "reduce_pair_elem": "pair_reduce_sum",
    "interleave de_interleave": "gather",
    "scatter": "set_value",
    # Copies.
    "set_loop_mode_para reset_loop_mode_para nd_dma_dci SliceInfo": "a loop of data_copy_pad",
    "data_copy_l1_to_ub Dn2NzParams DataCopyEnhancedParams": "",
    "DataCopyCO12DstParams": "fixpipe",
    # The cube.
    "LoadData2dTransposeParamsV2": "LoadData2dTransposeParams",
    "LoadData3DParamsV1 LoadData3DParamsV2Pro load_data_with_stride": "",
    "set_fmatrix set_load_data_padding_value": "the fields of LoadData3DParamsV2",
    "set_fmatrix_bit_mode set_load_data_boundary": "",
    "set_load_data_repeat set_load_data_repeat_with_stride LoadDataRepeatParam": "",
    "load_image_to_local LoadImageToLocalParams set_aipp_functions broad_cast_vec_to_mm": "",
    "load_data_unzip load_unzip_index load_data_with_sparse mmad_with_sparse mmad_mx": "",
    "MmadBitModeParams Load2DBitModeParam Load3DBitModeParam": "",
    "conv2d gemm": "load_data and mmad",
    "set_mm_column_major set_mm_row_major": "set_mm_layout_transform",
    "set_fix_pipe_config set_fixpipe_nz2nd_flag set_fixpipe_pre_quant_flag": (
        "the fields of FixpipeParamsV220"
    ),
    "FixpipeParamsArch3510 FixpipeParamsC310 FixpipeParamsM300": "FixpipeParamsV220",
    "set_fix_pipe_clip_relu set_fix_pipe_addr": "",
    # Atomics and synchronisation.
    "atomic_add atomic_max atomic_min": "a copy after set_atomic_add, or its like",
    "atomic_cas atomic_exch set_store_atomic_config get_store_atomic_config": "",
    "GroupBarrier": "ib_set and ib_wait",
    "TQueSync": "set_flag and wait_flag",
    "set_next_task_start wait_pre_task_end create_cube_res_group KfcWorkspace": "",
    # Memory and caches.
    "TSCM": "TQue",
    "get_tpipe_ptr": "the TPipe as an argument",
    "get_user_workspace get_sys_workspace get_sys_workspace_ptr set_sys_workspace": (
        "a parameter named workspace"
    ),
    "data_cache_preload icache_preload get_icache_preload_status": "",
    "ShapeInfo get_shape_size TensorDesc ListTensorDesc": "the tiling for shapes",
    "make_shape make_stride make_layout make_coord crd2idx make_tensor_trait": "",
    # The scalar unit and the system.
    "scalar_cast to_float to_bfloat16": "f16, f32 or int",
    "get_sff_value scalar_get_sff_value get_bit_count scalar_get_count_of_value": "",
    "count_leading_zero scalar_count_leading_zero count_bits_cnt_same_as_sign_bit nop": "",
    "reset_ctrl_spr": "set_ctrl_spr",
    "init_soc_state get_program_counter get_system_cycle": "",
    "get_arch_version": "get_npu_arch",
    "get_ub_size_in_bytes get_runtime_ub_size get_vec_len": "a field of the tiling",
    "get_ssbuf_base_addr": "",
    "vf_call asc_vf_call": "reg.vector_function",
    # Debugging.
    "printf dump_tensor dump_acc_chk_point": "print, in a launch that runs as Python",
    "trap ascendc_assert": "raise",
    "print_time_stamp mark_stamp metrics_prof_start metrics_prof_stop check_local_memory_ia": "",
}
"""Functions, and classes that a kernel would construct. A key holds names, with spaces between."""

_TYPES = {
    "MaskMode": "set_mask_count or set_mask_norm",
    "DcciDst": "data_cache_clean_and_invalid(dst, entire_type)",
    "MicroAPI": "reg",
    "ReduceType MemDsbT AtomicDtype AtomicOp BlockMode DeqScale DataFormat FmatrixMode": "",
    "TransposeType PaddingMode NumericLimits": "",
    "Mutex": "mutex_lock and mutex_unlock",
}
"""Enums and namespaces."""

_METHODS = {
    "Tensor": {
        "set_global_buffer get_phy_addr set_addr_with_offset": "a slice of a tensor",
        "set_size set_buffer_len": "a slice with an end",
        "get_length": "get_size",
        "print to_file": "numpy, in a launch that runs as Python",
        "get_position get_shape_info set_shape_info get_user_tag set_user_tag": "",
    },
    "TQue": {
        "init_buf_handle init_start_buf_handle": "",
    },
    "TPipe": {
        "init get_base_addr init_spm_buffer read_spm_buffer write_spm_buffer": "",
    },
}

_ODD_SPELLINGS = {
    name.lower().replace("_", ""): name
    for name in """
        BroadCastVecToMM CheckLocalMemoryIA Conv2D Crd2Idx DataCopyL1ToUB
        GetICachePreloadStatus GetRuntimeUBSize GetSFFValue GetSysWorkSpacePtr GetTPipePtr
        GetUBSizeInBytes ICachePreLoad ScalarGetSFFValue SetMMColumnMajor
        SetMMRowMajor SetSysWorkSpace VF_CALL asc_vf_call ascendc_assert printf
    """.split()  # noqa: SIM905
}
"""The names that Ascend C does not spell with one capital for each word."""


class Missing(NamedTuple):
    """Names that are not emulated, and have one stand-in."""

    names: tuple[str, ...]
    instead: str
    owner: str = ""
    """The class, for methods."""
    is_call: bool = True
    """False for enums and namespaces."""

    @property
    def ascend_c_names(self) -> tuple[str, ...]:
        return tuple(map(_in_ascend_c, self.names))


def _in_ascend_c(name: str) -> str:
    capitalised = "".join(word[0].upper() + word[1:] for word in name.split("_"))
    return _ODD_SPELLINGS.get(capitalised.lower(), capitalised)


def listed() -> Iterator[Missing]:
    for owner, rows in [("", _CALLS), ("", _TYPES), *_METHODS.items()]:
        for names, instead in rows.items():
            yield Missing(tuple(names.split()), instead, owner, rows is not _TYPES)
