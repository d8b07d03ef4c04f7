// Checks that log an error, and the ready-made messages for a bad argument.
#pragma once

#include "exports.h"
#include "logs.h"

#define unlikely(condition) __builtin_expect((condition), 0)
#define likely(condition) __builtin_expect((condition), 1)

#define OP_CHECK_IF(isBad, report, leave) \
    do {                                  \
        if (isBad) {                      \
            report;                       \
            leave;                        \
        }                                 \
    } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                            \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
                return ge::GRAPH_FAILED)

namespace aicore {

// A part of a message, which callers give as text of either kind or as a number.
class Phrase {
public:
    Phrase(const char* text) : text(Ops::Base::GetSafeStr(text)) {}
    Phrase(const std::string& text) : text(text.c_str()) {}
    template <typename Number, typename = std::enable_if_t<std::is_integral_v<Number>>>
    Phrase(Number number) : text(digits_)
    {
        snprintf(digits_, sizeof(digits_), "%" PRId64, static_cast<int64_t>(number));
    }
    Phrase(const Phrase&) = delete;

    const char* text;

private:
    char digits_[24];
};

inline void LogUnexpected(const char* property, const Phrase& name, const Phrase& actual,
                          const Phrase& expected, const char* file = __builtin_FILE(),
                          int line = __builtin_LINE())
{
    host::Log(host::Level::Error, file, line, "the %s %s is %s, and should be %s", property,
              name.text, actual.text, expected.text);
}

inline void LogInvalid(const char* property, const Phrase& name, const Phrase& actual,
                       const Phrase& reason, const char* file = __builtin_FILE(),
                       int line = __builtin_LINE())
{
    host::Log(host::Level::Error, file, line, "the %s %s cannot be %s: %s", property, name.text,
              actual.text, reason.text);
}

inline void LogUnusable(const char* kind, const Phrase& name, const Phrase& reason,
                        const char* file = __builtin_FILE(), int line = __builtin_LINE())
{
    host::Log(host::Level::Error, file, line, "the %s %s cannot be used: %s", kind, name.text,
              reason.text);
}

}  // namespace aicore

// clang-format off
// After `who`: the argument's name, what it has, and what it should have.
#define OP_LOGE_FOR_INVALID_SHAPE(who, ...) ::aicore::LogUnexpected("shape of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(who, ...) ::aicore::LogUnexpected("rank of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(who, ...) ::aicore::LogUnexpected("size of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(who, ...) ::aicore::LogUnexpected("format of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(who, ...) ::aicore::LogUnexpected("dtype of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(who, ...) ::aicore::LogUnexpected("number of tensors of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(who, ...) ::aicore::LogUnexpected("value of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(who, ...) ::aicore::LogUnexpected("length of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(who, ...) ::aicore::LogUnexpected("stride of", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(who, ...) ::aicore::LogUnexpected("shape of input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(who, ...) ::aicore::LogUnexpected("size of input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(who, ...) ::aicore::LogUnexpected("format of", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(who, ...) ::aicore::LogUnexpected("dtype of", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(who, ...) ::aicore::LogUnexpected("value of", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(who, ...) ::aicore::LogUnexpected("length of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(who, file, ...) ::aicore::LogUnexpected("setting", __VA_ARGS__)

// After `who`: the argument's name, what it has, and why that is wrong.
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(who, ...) ::aicore::LogInvalid("shape of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(who, ...) ::aicore::LogInvalid("shapes of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(who, ...) ::aicore::LogInvalid("rank of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(who, ...) ::aicore::LogInvalid("ranks of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(who, ...) ::aicore::LogInvalid("size of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(who, ...) ::aicore::LogInvalid("sizes of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(who, ...) ::aicore::LogInvalid("format of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(who, ...) ::aicore::LogInvalid("formats of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(who, ...) ::aicore::LogInvalid("dtype of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(who, ...) ::aicore::LogInvalid("dtypes of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(who, ...) ::aicore::LogInvalid("numbers of tensors of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(who, ...) ::aicore::LogInvalid("value of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(who, ...) ::aicore::LogInvalid("values of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(who, ...) ::aicore::LogInvalid("length of", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(who, file, ...) ::aicore::LogInvalid("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(who, file, ...) ::aicore::LogInvalid("settings", __VA_ARGS__)

// A name, and why the thing is of no use.
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(who, ...) ::aicore::LogUnusable("argument", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(...) ::aicore::LogUnusable("node", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PATH(who, ...) ::aicore::LogUnusable("path", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_OPEN(who, ...) ::aicore::LogUnusable("file", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PARSE(who, ...) ::aicore::LogUnusable("text of", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(who, name) ::aicore::LogUnusable("input", name, "it is missing")
// clang-format on
