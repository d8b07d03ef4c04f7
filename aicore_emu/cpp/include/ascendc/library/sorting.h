// Sorting.
#pragma once
