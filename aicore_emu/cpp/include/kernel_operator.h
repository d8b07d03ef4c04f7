// The Ascend C kernel API, on the emulated machine. Each topic has a header of its own.
#pragma once

#include "ascendc/copies.h"
#include "ascendc/modes.h"
#include "ascendc/pipe.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensors.h"
