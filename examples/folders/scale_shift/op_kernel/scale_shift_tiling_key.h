// The tiling key holds the kernel's template argument.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(ScaleShift, ASCENDC_TPL_BOOL_DECL(HAS_BIAS, 0, 1));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(HAS_BIAS, 0, 1)));
