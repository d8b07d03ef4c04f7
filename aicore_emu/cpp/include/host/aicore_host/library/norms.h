// Reductions, normalisations and changes of layout: scratch sizes and tilings.
#pragma once

#include "aicore_host/library/layouts.h"
#include "aicore_host/library/normalisations.h"
#include "aicore_host/library/reductions.h"
