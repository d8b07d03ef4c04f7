// The keywords that the vendor's compiler adds to C++.
#pragma once

// Each memory is an address space, numbered one above the machine's Memory.
#define __gm__ __attribute__((address_space(1)))
#define __ubuf__ __attribute__((address_space(2)))
#define __cbuf__ __attribute__((address_space(3)))
#define __ca__ __attribute__((address_space(4)))
#define __cb__ __attribute__((address_space(5)))
#define __cc__ __attribute__((address_space(6)))
#define __fbuf__ __attribute__((address_space(8)))
#define __local_mem__ __ubuf__
#define GM_ADDR __gm__ uint8_t*

// cpp/entries.py finds these marks in the preprocessed source.
#define AICORE_MARK(text) __attribute__((annotate("aicore " text)))
#define __global__ AICORE_MARK("entry")
#define __vector__ AICORE_MARK("cores vector")
#define __cube__ AICORE_MARK("cores cube")
#define __mix__(cubes, vectors) AICORE_MARK("cores mixed " #cubes " " #vectors)

// cpp/instrument.py finds this one in the IR.
#define __simd_vf__ __attribute__((section(".text.aicore_vector_function")))
#define __simd_callee__

#define __aicore__
#define __host__
#define __host_aicore__
#define __BLOCK_LOCAL__
#define __kfc_workspace__
#define __forceinline__ inline
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
