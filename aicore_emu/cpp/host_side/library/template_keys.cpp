// Tiling keys, from the values of their template arguments.
#include <algorithm>

#include "ascendc/host_api/tiling/template_argument.h"
#include "library.h"

namespace aicore::host {
namespace {

// A list is a mode, then for ranges their count and their ends, then single values.
int64_t IndexInList(const std::initializer_list<int64_t>& list, int64_t value)
{
    const int64_t* next = list.begin() + 1;
    int64_t index = 0;
    if (*list.begin() != ASCENDC_TPL_UI_LIST) {
        for (int64_t ranges = *next++; ranges > 0 && next + 1 < list.end(); ranges--, next += 2) {
            if (next[0] <= value && value <= next[1]) {
                return index + value - next[0];
            }
            index += next[1] - next[0] + 1;
        }
    }
    const int64_t* found = std::find(next, list.end(), value);
    return found != list.end() ? index + (found - next) : -1;
}

// What the key holds for this value, or -1.
int64_t HeldFor(const KeyField& field, int64_t value)
{
    if (field.holdsIndex) {
        return field.declared.size() > 1 ? IndexInList(field.declared, value) : -1;
    }
    const auto allows = [value](int64_t each) { return each == value || each == FOLLOWS_A_TENSOR; };
    return std::any_of(field.declared.begin(), field.declared.end(), allows) ? value : -1;
}

}  // namespace

uint64_t EncodeKey(std::initializer_list<KeyField> fields, std::initializer_list<uint64_t> values)
{
    if (fields.size() != values.size()) {
        Log(Level::Error, "", 0, "GET_TPL_TILING_KEY is given %zu values, and %zu are declared",
            values.size(), fields.size());
        return UINT64_MAX;
    }
    uint64_t key = 0;
    int64_t shift = 0;
    const uint64_t* value = values.begin();
    for (const KeyField& field : fields) {
        const int64_t held = HeldFor(field, static_cast<int64_t>(*value));
        if (held < 0 || shift + field.bits > 64 || (field.bits < 63 && held >> field.bits != 0)) {
            Log(Level::Error, "", 0, "ASCENDC_TPL_ARGS_DECL has no place for %s = %lu", field.name,
                *value);
            return UINT64_MAX;
        }
        key |= shift < 64 ? static_cast<uint64_t>(held) << shift : 0;
        shift += field.bits;
        value++;
    }
    return key;
}

}  // namespace aicore::host
