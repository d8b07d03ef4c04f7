// The storage of the 950's registers, and how a kernel enters a vector function.
#pragma once

#include "aicore/call_hooks.h"
#include "aicore/types.h"
#include "aicore_register_bindings.h"

namespace aicore {

namespace reg = isa::reg;

// For a register that an instruction is about to fill.
struct Blank {};

// As `Register` in machine/registers.py. It is an ordinary object, so a kernel may copy it, keep
// arrays of it, and cast references to it.
struct alignas(64) RegisterBytes {
    RegisterBytes() : code(reg::UNSET), after(0), address(-1), held(0)
    {
        __builtin_memset(data, 0xFF, sizeof data);
    }
    explicit RegisterBytes(Blank) : code(0), after(0) {}
    RegisterBytes(const RegisterBytes& other) { *this = other; }

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment, cert-oop54-cpp)
    RegisterBytes& operator=(const RegisterBytes& other)
    {
        __builtin_memmove(static_cast<void*>(this), &other,
                          __builtin_offsetof(RegisterBytes, unused));
        if (code == reg::MIXED) {
            __builtin_memmove(codes, other.codes, sizeof codes);
        }
        return *this;
    }

    [[nodiscard]] int64_t Address() const { return reinterpret_cast<int64_t>(this); }

    uint8_t data[reg::WIDTH];
    int64_t code;
    int64_t after;
    int64_t address;
    int64_t held;
    int64_t site;
    int64_t source;
    int64_t unused[2];
    uint8_t codes[reg::WIDTH];
};
static_assert(sizeof(RegisterBytes) == reg::REGISTER_SIZE);

// A pointer into UB. The machine finds its buffer.
template <typename T>
inline Operand InUb(const __ubuf__ T* pointer, int64_t bytes = 0)
{
    const int64_t address = reinterpret_cast<int64_t>(pointer) + bytes;
    return {isa::NOWHERE, 0, int64_t(8 * uint64_t(address)), NO_END, DTypeOf<T>(), Memory::UB};
}

struct VectorFunction {
    VectorFunction() { reg::enter(); }
    VectorFunction(const VectorFunction&) = delete;
    VectorFunction& operator=(const VectorFunction&) = delete;
    ~VectorFunction() { reg::vector_function(); }
};

}  // namespace aicore

// cpp/instrument.py calls these at both ends of a __simd_vf__ function, from no line.
AICORE_HOOK __attribute__((nodebug)) void aicore_begin_function() { aicore::reg::enter(); }
AICORE_HOOK __attribute__((nodebug)) void aicore_end_function() { aicore::reg::vector_function(); }
