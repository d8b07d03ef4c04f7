// Template keys, on the host's side. headers/template_keys.py decodes what this encodes.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "aicore_key_constants.h"

// Some hosts have it from here alone, and open it.
namespace AscendC {
}

namespace aicore::host {

struct KeyField {
    const char* name;
    bool holdsIndex;  // of its value in its list, and not the value itself
    int64_t bits;
    std::initializer_list<int64_t> declared;
};

// Among a field's values, it says that the field follows a tensor and so may have any.
constexpr int64_t FOLLOWS_A_TENSOR = -1;

// A value that is not declared gives all ones.
uint64_t EncodeKey(std::initializer_list<KeyField> fields, std::initializer_list<uint64_t> values);

}  // namespace aicore::host

#define ASCENDC_TPL_INPUT(index) aicore::host::FOLLOWS_A_TENSOR
#define ASCENDC_TPL_OUTPUT(index) aicore::host::FOLLOWS_A_TENSOR

// clang-format off
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, true, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, false, 1, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, false, 8, {__VA_ARGS__}}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, false, 8, {__VA_ARGS__}}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, false, 8, {__VA_ARGS__}}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, false, 8, {__VA_ARGS__}}
// clang-format on

#define ASCENDC_TPL_ARGS_DECL(opType, ...) \
    static const std::initializer_list<aicore::host::KeyField> aicoreKeyFields = {__VA_ARGS__}
// The selections say which kernels are built, so a key meets them at the launch.
#define ASCENDC_TPL_SEL(...) static_assert(true)

#define GET_TPL_TILING_KEY(...) aicore::host::EncodeKey(aicoreKeyFields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
