// Activations, softmax and quantising: scratch sizes and tilings.
#pragma once

#include "aicore_host/ask.h"
