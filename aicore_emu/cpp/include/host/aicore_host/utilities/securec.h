// The bounds-checked functions of C11's Annex K, which hosts know as `securec.h`.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

using errno_t = int;

#define EOK 0
// The destination has been cleared or filled, though the call has failed.
#define EINVAL_AND_RESET (EINVAL | 128)
#define ERANGE_AND_RESET (ERANGE | 128)
#define EOVERLAP_AND_RESET (54 | 128)
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

namespace aicore {

inline errno_t CheckDestination(const void* to, size_t room)
{
    if (room == 0 || room > SECUREC_MEM_MAX_LEN) {
        return ERANGE;
    }
    return to == nullptr ? EINVAL : EOK;
}

}  // namespace aicore

inline errno_t memset_s(void* to, size_t room, int value, size_t count)
{
    if (const errno_t error = aicore::CheckDestination(to, room)) {
        return error;
    }
    memset(to, value, count < room ? count : room);
    return count <= room ? EOK : ERANGE_AND_RESET;
}

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t count)
{
    if (const errno_t error = aicore::CheckDestination(to, room)) {
        return error;
    }
    if (from == nullptr || count > room) {
        memset(to, 0, room);
        return from == nullptr ? EINVAL_AND_RESET : ERANGE_AND_RESET;
    }
    memmove(to, from, count);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t count)
{
    const auto target = reinterpret_cast<size_t>(to);
    const auto source = reinterpret_cast<size_t>(from);
    const size_t distance = target > source ? target - source : source - target;
    const errno_t error = memmove_s(to, room, from, count);
    if (error == EOK && distance > 0 && distance < count) {
        memset(to, 0, room);
        return EOVERLAP_AND_RESET;
    }
    return error;
}

inline errno_t strncpy_s(char* to, size_t room, const char* from, size_t count)
{
    if (const errno_t error = aicore::CheckDestination(to, room)) {
        return error;
    }
    const size_t length = from != nullptr ? strnlen(from, count) : 0;
    if (from == nullptr || length >= room) {
        to[0] = '\0';
        return from == nullptr ? EINVAL_AND_RESET : ERANGE_AND_RESET;
    }
    memmove(to, from, length);
    to[length] = '\0';
    return EOK;
}

inline errno_t strcpy_s(char* to, size_t room, const char* from)
{
    return strncpy_s(to, room, from, room);
}

inline errno_t strncat_s(char* to, size_t room, const char* from, size_t count)
{
    if (const errno_t error = aicore::CheckDestination(to, room)) {
        return error;
    }
    const size_t used = strnlen(to, room);
    const errno_t error =
        used < room ? strncpy_s(to + used, room - used, from, count) : EINVAL_AND_RESET;
    if (error != EOK) {
        to[0] = '\0';
    }
    return error;
}

inline errno_t strcat_s(char* to, size_t room, const char* from)
{
    return strncat_s(to, room, from, room);
}

// Writes at most `count` characters, and returns -1 where that cuts the text short.
inline int vsnprintf_s(char* to, size_t room, size_t count, const char* format, va_list values)
{
    if (aicore::CheckDestination(to, room) != EOK || format == nullptr) {
        return -1;
    }
    const size_t limit = count < room ? count + 1 : room;
    const int length = vsnprintf(to, limit, format, values);
    return static_cast<size_t>(length) < limit ? length : -1;
}

inline int snprintf_s(char* to, size_t room, size_t count, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(to, room, count, format, values);
    va_end(values);
    return length;
}

inline int sprintf_s(char* to, size_t room, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(to, room, room, format, values);
    va_end(values);
    if (length < 0 && aicore::CheckDestination(to, room) == EOK) {
        to[0] = '\0';
    }
    return length;
}
