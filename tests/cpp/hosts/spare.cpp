#include <cstdint>

int64_t DefinedInTheSpareFile() { return 77; }
