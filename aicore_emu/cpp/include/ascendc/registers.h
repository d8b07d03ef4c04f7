// The 950's register API. Kernels for other chips never parse it.
#pragma once

#if __NPU_ARCH__ == 3510
#include "ascendc/registers/arithmetic.h"
#include "ascendc/registers/casts.h"
#include "ascendc/registers/earlier_transfers.h"
#include "ascendc/registers/fills.h"
#include "ascendc/registers/functions.h"
#include "ascendc/registers/loads.h"
#include "ascendc/registers/logic.h"
#include "ascendc/registers/raw.h"
#include "ascendc/registers/reductions.h"
#include "ascendc/registers/scattered.h"
#include "ascendc/registers/shuffles.h"
#include "ascendc/registers/stores.h"
#include "ascendc/registers/types.h"
#include "ascendc/registers/unaligned.h"
#endif
