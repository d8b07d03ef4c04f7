// The Ascend C kernel API, on the emulated machine. Each topic has a header of its own.
#pragma once

#include "aicore_type_ids.h"
#include "ascendc/broadcast.h"
#include "ascendc/copies.h"
#include "ascendc/modes.h"
#include "ascendc/pipe.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensors.h"
#include "ascendc/vector_arithmetic.h"
#include "ascendc/vector_cast.h"
#include "ascendc/vector_compare.h"
#include "ascendc/vector_fill.h"
#include "ascendc/vector_gather.h"
#include "ascendc/vector_reduce.h"
#include "ascendc/vector_scalar.h"
#include "ascendc/vector_transpose.h"
