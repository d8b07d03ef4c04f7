// What host_side/rewriting.py makes host code call.
#include <cstdarg>
#include <new>

#include "aicore/host_hooks.h"
#include "library.h"

extern "C" {

void aicore_count_iteration() { aicore_host_count_iteration(); }

void aicore_host_leave_unset(void* variable, uint64_t size)
{
    memset(variable, aicore::host::call.unsetByte, size);
}

void* aicore_host_new(size_t size)
{
    constexpr size_t MOST_BYTES = size_t{1} << 30;
    if (size > MOST_BYTES) {
        aicore_fail("the host code asks for %zu B of memory at once", size);
    }
    void* block = ::operator new(size);
    if (auto* blocks = aicore::host::constructorsBlocks) {
        (*blocks)[block] = size;
    }
    return memset(block, aicore::host::call.unsetByte, size);
}

void aicore_host_delete(void* block)
{
    if (auto* blocks = aicore::host::constructorsBlocks) {
        blocks->erase(block);
    }
    ::operator delete(block);
}

void aicore_host_quit(int status) { aicore_fail("the host code calls exit(%d)", status); }

// One thread runs the code, and a lock that was held at a crash must not stop later cases.
int aicore_host_skip_lock(void* /*mutex*/) { return 0; }

int aicore_host_printf(const char* format, ...)
{
    va_list values;
    va_start(values, format);
    const int printed = aicore::host::call.unsetByte == 0 ? vprintf(format, values) : 0;
    va_end(values);
    return printed;
}

int aicore_host_fprintf(FILE* file, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    const int printed = aicore::host::call.unsetByte == 0 ? vfprintf(file, format, values) : 0;
    va_end(values);
    return printed;
}

// host_side/side.py knows this message and the next by their first words.
void aicore_host_undefined(const char* symbol) { aicore_fail("undefined: %s", symbol); }

}  // extern "C"

void aicore::host::NotEmulated(const char* name) { aicore_fail("not emulated: %s", name); }

void aicore::host::Log(Level level, const char* file, int line, const char* format, ...)
{
    constexpr size_t MOST_BYTES = 1 << 14;
    if (!Logs(level) || call.log.size() > MOST_BYTES) {
        return;
    }
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    // Each entry ends in the record separator.
    call.log += level == Level::Error ? 'E' : 'W';
    call.log += std::string(file) + ':' + std::to_string(line) + '\n' + text + '\x1e';
}
