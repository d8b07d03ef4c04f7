#pragma once
#include "ascendc/debugging.h"
