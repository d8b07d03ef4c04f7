# y = x * scale + bias, laid out as a folder of an operator repository.
add_all_modules_sources(OPTYPE scale_shift ACLNNTYPE aclnn)
