// The operator's log. Warnings and errors are kept, to explain a refusal. The lower levels are
// off, as by default on a chip's host, so their arguments are compiled but never evaluated.
#pragma once

#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "aicore_host/log.h"
#include "exe_graph/runtime/shape.h"
#include "type_utils.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

constexpr int32_t OP_MODULE_ID = 63;

inline int32_t CheckLogLevel(int32_t /*moduleId*/, int32_t level) { return level >= DLOG_WARN; }

namespace Ops::Base {

inline const char* GetSafeStr(const char* text) { return text != nullptr ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

inline const char* GetOpInfo(const char* name) { return GetSafeStr(name); }
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): hosts expect this signature
inline const std::string& GetOpInfo(const std::string& name) { return name; }

template <typename Context, typename = std::enable_if_t<std::is_class_v<Context>>>
std::string GetOpInfo(const Context* context)
{
    return GetSafeStr(context != nullptr ? context->GetNodeName() : nullptr);
}

inline std::string ToString(ge::DataType dtype)
{
    return ge::TypeUtils::DataTypeToSerialString(dtype);
}

inline std::string ToString(ge::Format format)
{
    return ge::TypeUtils::FormatToSerialString(format);
}

inline std::string ToString(const gert::Shape& shape)
{
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        char size[32];
        snprintf(size, sizeof(size), "%s%" PRId64, axis > 0 ? ", " : "", shape.GetDim(axis));
        text += size;
    }
    return text += ']';
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes)
{
    std::string text = "[";
    for (size_t index = 0; index < shapes.size(); ++index) {
        text += index > 0 ? ", " : "";
        text += ToString(*shapes[index]);
    }
    return text += ']';
}

}  // namespace Ops::Base

#define AICORE_LOG_ERROR(...) \
    ::aicore::host::Log(::aicore::host::Level::Error, __FILE__, __LINE__, __VA_ARGS__)

#define DlogRecord(module, level, ...)                                                            \
    do {                                                                                          \
        using AicoreLevel = ::aicore::host::Level;                                                \
        if ((level) >= DLOG_WARN) {                                                               \
            ::aicore::host::Log((level) == DLOG_WARN ? AicoreLevel::Warning : AicoreLevel::Error, \
                                __FILE__, __LINE__, __VA_ARGS__);                                 \
        }                                                                                         \
    } while (0)

// A report names the operator and the line anyway, so whoever logs is left out of the message.
// Some hosts give the message in that place, though, and nothing after it.
#define AICORE_MESSAGE(who, ...) "%s", ::Ops::Base::GetSafeStr(::Ops::Base::GetOpInfo(who))
#define AICORE_MESSAGE_GIVEN(who, ...) __VA_ARGS__
#define OpLogSub(module, level, who, ...) \
    DlogRecord(module, level, AICORE_MESSAGE##__VA_OPT__(_GIVEN)(who, __VA_ARGS__))

#define OP_LOGD(who, ...) OpLogSub(OP_MODULE_ID, DLOG_DEBUG, who, __VA_ARGS__)
#define OP_LOGI(who, ...) OpLogSub(OP_MODULE_ID, DLOG_INFO, who, __VA_ARGS__)
#define OP_LOGW(who, ...) OpLogSub(OP_MODULE_ID, DLOG_WARN, who, __VA_ARGS__)
#define OP_LOGE(who, ...) OpLogSub(OP_MODULE_ID, DLOG_ERROR, who, __VA_ARGS__)
#define D_OP_LOGD(who, ...) OpLogSub(OP_MODULE_ID, DLOG_DEBUG, who, __VA_ARGS__)
#define D_OP_LOGI(who, ...) OpLogSub(OP_MODULE_ID, DLOG_INFO, who, __VA_ARGS__)
#define D_OP_LOGW(who, ...) OpLogSub(OP_MODULE_ID, DLOG_WARN, who, __VA_ARGS__)
#define D_OP_LOGE(who, ...) OpLogSub(OP_MODULE_ID, DLOG_ERROR, who, __VA_ARGS__)
#define OpLogErrSub OpLogSub
#define OP_LOGE_WITHOUT_REPORT(who, ...) D_OP_LOGE(who, __VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(who, ...) D_OP_LOGE(who, __VA_ARGS__)

#define REPORT_INNER_ERR_MSG(code, ...) AICORE_LOG_ERROR(__VA_ARGS__)
#define REPORT_INNER_ERROR(code, ...) AICORE_LOG_ERROR(__VA_ARGS__)
#define REPORT_CALL_ERROR(code, ...) AICORE_LOG_ERROR(__VA_ARGS__)
