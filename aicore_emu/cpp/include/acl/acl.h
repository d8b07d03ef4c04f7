// The runtime calls that programs make around their launches. runtime/programs serves them.
// Work is done as soon as it is asked for, so streams and events have nothing to wait for.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "aicore/host.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void*;
using aclrtStream = void*;
using aclrtEvent = void*;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr uint32_t ACL_EVENT_SYNC = 1;
constexpr uint32_t ACL_EVENT_TIME_LINE = 8;

enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
};
enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
};
enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT = 0,
    ACL_FLOAT16 = 1,
    ACL_INT8 = 2,
    ACL_INT32 = 3,
    ACL_UINT8 = 4,
    ACL_INT16 = 6,
    ACL_UINT16 = 7,
    ACL_UINT32 = 8,
    ACL_INT64 = 9,
    ACL_UINT64 = 10,
    ACL_DOUBLE = 11,
    ACL_BOOL = 12,
    ACL_BF16 = 27,
};

namespace aicore::acl {

template <typename T>
aclError Give(T* target, T value)
{
    if (target == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    *target = value;
    return ACL_SUCCESS;
}

inline aclError NewHandle(void** handle)
{
    static char anything;
    return Give<void*>(handle, &anything);
}

// The answer to a request that takes one word and gives one.
inline int64_t Ask(const char* request, int64_t word = 0)
{
    Request(request, &word);
    return word;
}

inline aclError Allocate(const char* request, void** pointer, size_t size)
{
    if (pointer == nullptr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    return Give(pointer, reinterpret_cast<void*>(Ask(request, static_cast<int64_t>(size))));
}

inline aclError Free(const char* request, const void* pointer)
{
    if (pointer == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Ask(request, WordOf(pointer));
    return ACL_SUCCESS;
}

struct Event {
    double microseconds;  // predicted, of all launches before it was recorded
};

}  // namespace aicore::acl

// Devices and contexts.
inline aclError aclInit(const char* /*configPath*/) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t /*deviceId*/) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t /*deviceId*/) { return ACL_SUCCESS; }
inline aclError aclrtGetDevice(int32_t* deviceId) { return aicore::acl::Give(deviceId, 0); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return aicore::acl::Give(count, 1U); }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return aicore::acl::Give(mode, ACL_HOST); }
inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }
inline aclError aclrtCreateContext(aclrtContext* context, int32_t /*deviceId*/)
{
    return aicore::acl::NewHandle(context);
}
inline aclError aclrtGetCurrentContext(aclrtContext* context)
{
    return aicore::acl::NewHandle(context);
}
inline aclError aclrtSetCurrentContext(aclrtContext /*context*/) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext /*context*/) { return ACL_SUCCESS; }
inline const char* aclrtGetSocName()
{
    return reinterpret_cast<const char*>(aicore::acl::Ask("chip_name"));
}
inline aclError aclrtGetDeviceInfo(uint32_t /*deviceId*/, aclrtDevAttr attribute, int64_t* value)
{
    const bool vector = attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM;
    return aicore::acl::Give(value, aicore::acl::Ask(vector ? "vector_cores" : "cube_cores"));
}

// The emulator reports a fault itself.
inline const char* aclGetRecentErrMsg() { return nullptr; }
inline aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return ACL_SUCCESS; }
inline aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return ACL_SUCCESS; }

// Streams.
inline aclError aclrtCreateStream(aclrtStream* stream) { return aicore::acl::NewHandle(stream); }
inline aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/,
                                            uint32_t /*flag*/)
{
    return aclrtCreateStream(stream);
}
inline aclError aclrtDestroyStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtDestroyStreamForce(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream /*stream*/, int32_t /*timeout*/)
{
    return ACL_SUCCESS;
}

// Events.
inline aclError aclrtCreateEvent(aclrtEvent* event)
{
    return aicore::acl::Give<void*>(event, new aicore::acl::Event{});
}
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flag*/)
{
    return aclrtCreateEvent(event);
}
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flag*/)
{
    return aclrtCreateEvent(event);
}
inline aclError aclrtDestroyEvent(aclrtEvent event)
{
    delete static_cast<aicore::acl::Event*>(event);
    return ACL_SUCCESS;
}
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream /*stream*/)
{
    const double now = static_cast<double>(aicore::acl::Ask("nanoseconds")) / 1000;
    return aicore::acl::Give(static_cast<aicore::acl::Event*>(event), {now});
}
inline aclError aclrtResetEvent(aclrtEvent /*event*/, aclrtStream /*stream*/)
{
    return ACL_SUCCESS;
}
inline aclError aclrtSynchronizeEvent(aclrtEvent /*event*/) { return ACL_SUCCESS; }
inline aclError aclrtStreamWaitEvent(aclrtStream /*stream*/, aclrtEvent /*event*/)
{
    return ACL_SUCCESS;
}
inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end)
{
    using aicore::acl::Event;
    const double elapsed =
        static_cast<Event*>(end)->microseconds - static_cast<Event*>(start)->microseconds;
    return aicore::acl::Give(milliseconds, static_cast<float>(elapsed / 1000));
}

// Memory.
inline aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/)
{
    return aicore::acl::Allocate("allocate_device", pointer, size);
}
inline aclError aclrtMallocAlign32(void** pointer, size_t size, aclrtMemMallocPolicy policy)
{
    return aclrtMalloc(pointer, size, policy);
}
inline aclError aclrtMallocHost(void** pointer, size_t size)
{
    return aicore::acl::Allocate("allocate_host", pointer, size);
}
inline aclError aclrtFree(void* pointer) { return aicore::acl::Free("free_device", pointer); }
inline aclError aclrtFreeHost(void* pointer) { return aicore::acl::Free("free_host", pointer); }

// The pointers tell the direction. The bytes move here, so that a wild one is the caller's crash.
inline aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                            aclrtMemcpyKind /*kind*/)
{
    int64_t words[] = {aicore::WordOf(dst), int64_t(destMax), aicore::WordOf(src), int64_t(count)};
    aicore::Request("copy", words);
    memmove(reinterpret_cast<void*>(words[0]), reinterpret_cast<const void*>(words[1]), count);
    return ACL_SUCCESS;
}
inline aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                 aclrtMemcpyKind kind, aclrtStream /*stream*/)
{
    return aclrtMemcpy(dst, destMax, src, count, kind);
}
inline aclError aclrtMemset(void* dst, size_t maxCount, int32_t value, size_t count)
{
    int64_t words[] = {aicore::WordOf(dst), int64_t(maxCount), int64_t(count)};
    aicore::Request("fill", words);
    memset(reinterpret_cast<void*>(words[0]), value, count);
    return ACL_SUCCESS;
}
inline aclError aclrtMemsetAsync(void* dst, size_t maxCount, int32_t value, size_t count,
                                 aclrtStream /*stream*/)
{
    return aclrtMemset(dst, maxCount, value, count);
}

// float16 on the host.
inline float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(_Float16, value); }
inline aclFloat16 aclFloatToFloat16(float value)
{
    return __builtin_bit_cast(aclFloat16, static_cast<_Float16>(value));
}
