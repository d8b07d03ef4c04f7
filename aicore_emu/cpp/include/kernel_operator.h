// The Ascend C kernel API, on the emulated machine. Each topic has a header of its own.
#pragma once

#include "ascendc/copies.h"
#include "ascendc/tensors.h"
