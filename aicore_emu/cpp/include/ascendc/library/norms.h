// Reductions, normalisations and changes of layout.
#pragma once

#include "ascendc/library/layouts.h"
#include "ascendc/library/normalisations.h"
#include "ascendc/library/reductions.h"
