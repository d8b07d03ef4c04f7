// Calls a kernel's entry with the arguments of the launch. cpp/kernel.py appends the one use.
#pragma once

#include <type_traits>

#include "aicore/operands.h"

// cpp/instrument.py writes these two.
extern "C" void aicore_construct_globals();
extern "C" void aicore_visit_globals(void (*visit)(void* address, uint64_t size));

namespace aicore {

// What the host is told of each parameter; cpp/kernel.py reads it.
struct Parameter {
    int64_t kind;  // 'p'ointer, 's'truct, 'f'loat, 'b'ool, 'i'nteger or 'u'nsigned
    int64_t size;
};

template <typename T>
constexpr bool IS_FLOAT = __is_floating_point(T);

template <typename T>
constexpr Parameter Describe()
{
    if constexpr (std::is_enum_v<T>) {
        return Describe<std::underlying_type_t<T>>();
    } else {
        const char number = IS_FLOAT<T>               ? 'f'
                            : std::is_same_v<T, bool> ? 'b'
                            : std::is_signed_v<T>     ? 'i'
                                                      : 'u';
        return {std::is_pointer_v<T> ? 'p' : std::is_class_v<T> ? 's' : number, sizeof(T)};
    }
}

// A tiling's bytes, which reach the kernel with no instruction to check or time.
template <typename T>
inline void ReadTiling(T& target, uint64_t address)
{
    const int64_t source = isa::tiling_data(GmOperand(address, DType::uint8), sizeof(T));
    if (source == 0) {
        __builtin_memset(static_cast<void*>(&target), 0, sizeof(T));
        return;
    }
    __builtin_memcpy(static_cast<void*>(&target), reinterpret_cast<const void*>(source), sizeof(T));
}

class Arguments {
public:
    template <typename T>
    T Next()
    {
        if constexpr (std::is_pointer_v<T>) {
            return reinterpret_cast<T>(NextAddress());
        } else if constexpr (std::is_class_v<T>) {
            T value;
            ReadTiling(value, NextAddress());
            return value;
        } else if constexpr (IS_FLOAT<T>) {
            return static_cast<T>(FromWord<double>(*word_++));
        } else {
            return static_cast<T>(*word_++);
        }
    }

private:
    uint64_t NextAddress()
    {
        const Operand tensor(word_[0], word_[1], word_[2]);
        word_ += OPERAND_WORDS;
        return GmAddress(tensor);
    }

    static constexpr int OPERAND_WORDS = 6;
    const int64_t* word_ = reinterpret_cast<const int64_t*>(CurrentRecord().arguments);
};

template <auto kernel>
struct Entry;

template <typename... Types, void (*kernel)(Types...)>
struct Entry<kernel> {
    static constexpr Parameter PARAMETERS[] = {Describe<Types>()..., {0, 0}};

    static void Run(void* /*record*/)
    {
        aicore_construct_globals();
        [[maybe_unused]] Arguments arguments;
        Call{arguments.Next<Types>()...};  // braces, since they fix the order
        isa::the_end_of_the_kernel();
    }

private:
    struct Call {
        Call(Types... values) { kernel(values...); }  // NOLINT(google-explicit-constructor)
    };
};

}  // namespace aicore
