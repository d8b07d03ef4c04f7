set(UNITS "ascend910b" "ascend950")  # (in step with the next line)
set(FOLDERS "arch22" "arch35")
add_modules_sources(OPTYPE add_to_each COMPUTE_UNIT ${UNITS} TILING_DIR ${FOLDERS}
                    DEPENDENCIES list_common)
add_kernel_sources(COMPUTE_UNITS ascend910b AUTO_SYNC false OPTIONS "-DMOST_DIMS=8")
