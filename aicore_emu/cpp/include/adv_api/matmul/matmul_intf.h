#pragma once
#include "ascendc/library/matmul.h"
