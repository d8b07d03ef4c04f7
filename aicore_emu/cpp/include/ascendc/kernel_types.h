// KERNEL_TASK_TYPE: the cores on which a kernel runs. cpp/targets.py reads the marks.
#pragma once

enum KernelMetaType : unsigned char {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX
};

#define AICORE_TASK_TYPE(key, type) static_assert(true, "aicore task type" #key #type);
#define KERNEL_TASK_TYPE(key, type) AICORE_TASK_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type) AICORE_TASK_TYPE(default, type)
