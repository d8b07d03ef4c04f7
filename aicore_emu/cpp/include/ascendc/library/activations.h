// Activations, softmax and quantising.
#pragma once

#include "ascendc/library/activations/gates.h"
#include "ascendc/library/activations/softmax.h"
