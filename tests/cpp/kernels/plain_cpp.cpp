// What C++ does between its calls of the API, and all the ways in which that goes wrong.
#include "kernel_operator.h"

struct Pair {
    int32_t first;
    int32_t second;
};

int32_t counter = 5;
int32_t* const ADDRESSES[] = {nullptr, &counter};
int32_t* const* cursor = ADDRESSES + 1;

struct Core {
    Core() : index(static_cast<int32_t>(aicore::isa::get_block_idx())) {}
    int32_t index;
} core;

__aicore__ inline int32_t Calls()
{
    static int32_t calls = 0;
    return ++calls;
}

// Each core writes a cache line of its own.
__global__ __aicore__ void globals(__gm__ int32_t* y)
{
    __gm__ int32_t* line = y + 16 * core.index;
    **cursor += core.index;
    Calls();
    aicore::isa::sync_all();
    line[0] = counter;
    line[1] = Calls();
}

__global__ __aicore__ void structs(__gm__ Pair* y, Pair given, float scale, uint8_t small)
{
    const Pair scaled = {static_cast<int32_t>(given.first * scale), given.second + small};
    __builtin_memcpy(y, &scaled, sizeof(Pair));
    y[1].second = y->first + 1;
    __builtin_memset(y + 2, 1, sizeof(Pair));
}

__global__ __aicore__ void small_floats(__gm__ float* x, __gm__ half* halves,
                                        __gm__ bfloat16_t* brains, __gm__ float* back,
                                        int32_t count)
{
    for (int32_t index = 0; index < count; index++) {
        halves[index] = static_cast<half>(x[index]);
        brains[index] = static_cast<bfloat16_t>(x[index]);
        back[index] = halves[index];
    }
}

// NOLINTBEGIN: each of these is wrong on purpose.
__aicore__ inline int32_t Share(int32_t total, int32_t cores)
{
    return total / cores;  // division
}

int32_t Deeper(int32_t depth)
{
    volatile char locals[1000] = {};
    return Deeper(depth + 1) + locals[depth % 1000];  // recursion
}

__attribute__((noinline)) void Huge(int32_t index)
{
    volatile char locals[50000000];
    locals[index] = 1;
}

int32_t Forgetful(int32_t value)
{
    if (value > 100) {  // return
        return value;
    }
}

struct Shape {
    int32_t rank;
    int32_t sizes[3];
};

void Count(int32_t* next, int32_t count)
{
    for (int32_t index = 0; index < count; index++) {
        *next++ = index;  // walk
    }
}

// Pointers may reach each end of their arrays, also of those that a loop declares anew.
__global__ __aicore__ void walks(__gm__ int32_t* y, int32_t rows)
{
    for (int32_t row = 0; row < rows; row++) {
        int32_t sizes[5];
        Shape shape;
        Count(sizes, 5);
        Count(shape.sizes, 3);
        const int32_t* end = sizes + 5;
        y[row] = end[-1] * 10 + end[-5] + shape.sizes[2];
    }
}

__global__ __aicore__ void mistakes(__gm__ int32_t* y, __gm__ int32_t* absent, int32_t which)
{
    int32_t sizes[4] = {};
    int32_t* nothing = nullptr;
    const int32_t one = which > 0;
    aicore::isa::sync_all();
    switch (which) {
        case 1:
            y[0] = Share(3, one - 1);  // first caller
            break;
        case 2:
            y[0] = Share(4, one - 1);  // second caller
            break;
        case 3:
            y[0] = (one + 1) * 2000000000;  // overflow
            break;
        case 4:
            y[0] = sizes[which];  // index
            break;
        case 5:
            *nothing = 1;  // null
            break;
        case 6:
            Deeper(0);
            break;
        case 7:
            Huge(which);  // locals
            break;
        case 8:
            for (;;);  // endless
        case 9:
            y[0] = Forgetful(which);
            break;
        case 10:
            y[16] = 1;  // overrun
            break;
        case 11:
            y[0] = absent[3];  // absent
            break;
        case 12:
            *reinterpret_cast<int32_t*>(reinterpret_cast<uint64_t>(y + Share(0, 1))) = 1;  // wild
            break;
        case 13:
            __builtin_trap();
        case 14:
            Count(sizes, 1000);
            break;
        case 15: {
            Shape shape;
            Count(shape.sizes, 4);
            break;
        }
        case 16:
            y[0] = ((int32_t*)y)[1];  // dropped
            break;
        case 17:
            y[0] = reinterpret_cast<__gm__ int32_t (*)[2]>(y)[0][which];  // row
            break;
        case 18: {
            using Wide = int32_t __attribute__((vector_size(1024)));
            *reinterpret_cast<__gm__ Wide*>(y) = Wide{};  // wide
            break;
        }
    }
}
// NOLINTEND
