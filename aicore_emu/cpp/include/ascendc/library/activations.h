// Activations, softmax and quantising.
#pragma once

#include "ascendc/library/activations/gates.h"
#include "ascendc/library/activations/masking.h"
#include "ascendc/library/activations/quantization.h"
#include "ascendc/library/activations/softmax.h"
