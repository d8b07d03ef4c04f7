// The calls that clang's -fsanitize makes on undefined behaviour, put into words.
#include <stdio.h>
#include <string.h>

#include "runtime.h"

namespace {

// These layouts are clang's.
struct Location {
    const char* file;
    uint32_t line;
    uint32_t column;
};

struct Type {
    uint16_t kind;
    uint16_t info;  // for an integer: log2 of its bits, above a bit that says it is signed
    char name[1];
};

struct Check {
    Location location;
    const Type* type;
    const Type* secondType;
};

class Number {
public:
    Number(const Type& type, uintptr_t value)
    {
        const int unused = 64 - (1 << (type.info >> 1));
        if (type.kind != 0 || unused < 0) {
            snprintf(text_, sizeof(text_), "a value");
        } else if ((type.info & 1) != 0) {
            snprintf(text_, sizeof(text_), "%ld", static_cast<int64_t>(value << unused) >> unused);
        } else {
            snprintf(text_, sizeof(text_), "%lu", value);
        }
        if (type.kind == 0 && unused >= 0 && value << unused == NEVER_SET << unused) {
            const size_t used = strlen(text_);
            snprintf(text_ + used, sizeof(text_) - used, " (a variable that was never set?)");
        }
    }

    [[nodiscard]] const char* Text() const { return text_; }

private:
    // What -ftrivial-auto-var-init=pattern leaves in a kernel's variables.
    static constexpr uintptr_t NEVER_SET = 0xAAAAAAAAAAAAAAAA;

    char text_[64] = {};
};

[[noreturn]] void Overflow(const Check* check, uintptr_t left, char operation, uintptr_t right)
{
    aicore_fail("signed overflow: %s %c %s does not fit %s", Number(*check->type, left).Text(),
                operation, Number(*check->type, right).Text(), check->type->name);
}

}  // namespace

AICORE_EXPORT void __ubsan_handle_add_overflow_abort(const Check* check, uintptr_t left,
                                                     uintptr_t right)
{
    Overflow(check, left, '+', right);
}

AICORE_EXPORT void __ubsan_handle_sub_overflow_abort(const Check* check, uintptr_t left,
                                                     uintptr_t right)
{
    Overflow(check, left, '-', right);
}

AICORE_EXPORT void __ubsan_handle_mul_overflow_abort(const Check* check, uintptr_t left,
                                                     uintptr_t right)
{
    Overflow(check, left, '*', right);
}

AICORE_EXPORT void __ubsan_handle_negate_overflow_abort(const Check* check, uintptr_t value)
{
    Overflow(check, 0, '-', value);
}

AICORE_EXPORT void __ubsan_handle_divrem_overflow_abort(const Check* check, uintptr_t left,
                                                        uintptr_t right)
{
    if (right != 0) {
        Overflow(check, left, '/', right);
    }
    aicore_fail("division by zero: %s is divided by 0", Number(*check->type, left).Text());
}

AICORE_EXPORT void __ubsan_handle_out_of_bounds_abort(const Check* check, uintptr_t index)
{
    aicore_fail("index %s is outside an array of type %s", Number(*check->secondType, index).Text(),
                check->type->name);
}

AICORE_EXPORT void __ubsan_handle_type_mismatch_v1_abort(const Check* check, uintptr_t /*pointer*/)
{
    aicore_fail("a null pointer is used as %s", check->type->name);
}

AICORE_EXPORT void __ubsan_handle_missing_return(const Location* /*location*/)
{
    aicore_fail("the function ends without returning a value");
}

AICORE_EXPORT void __ubsan_handle_builtin_unreachable(const Location* /*location*/)
{
    aicore_fail("a point is reached that was declared unreachable");
}
