// Template keys, on the kernel's side. The declarations become text for headers/template_keys.py,
// so the macros that stand inside them need no definition.
#pragma once

#include "aicore/tiling_data.h"
#include "aicore_key_constants.h"
#include "aicore_type_ids.h"

#define ASCENDC_TPL_ARGS_DECL(...) \
    static_assert(true, AICORE_TEXT(ASCENDC_TPL_ARGS_DECL(__VA_ARGS__)));
#define ASCENDC_TPL_SEL(...) static_assert(true, AICORE_TEXT(__VA_ARGS__));
