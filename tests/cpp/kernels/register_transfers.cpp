// Each case moves words from x to y through registers, in one family of spellings.
// lint: -U__NPU_ARCH__ -D__NPU_ARCH__=3510
#include "kernel_operator.h"

using namespace AscendC;
using namespace AscendC::MicroAPI;

using Word = uint32_t;
using Words = __local_mem__ Word*;
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;
constexpr uint32_t COUNT = 256;

__simd_callee__ inline void Twice(RegTensor<Word>& values, MaskReg& mask)
{
    Add(values, values, values, mask);
}

template <typename T>
__simd_vf__ inline void Double(__ubuf__ T* dst, __ubuf__ T* src, uint32_t count)
{
    RegTensor<T> values[2];
    for (auto& each : values) {
        MaskReg mask = UpdateMask<T>(count);
        LoadAlign<T, UPDATE>(each, src, 64);
        Twice(each, mask);
        RegTensor<T> copy = each;
        StoreAlign<T, UPDATE>(dst, copy, 64, mask);
    }
}

__aicore__ inline void Move(int which, Words dst, Words src)
{
    __VEC_SCOPE__
    {
        RegTensor<Word> a, b;
        MaskReg all = CreateMask<Word>();
        UnalignReg inward, outward;
        if (which == 3) {
            for (uint16_t row = 0; row < 2; ++row) {
                for (uint16_t part = 0; part < 2; ++part) {
                    DataCopy(a, src, CreateAddrReg<Word>(row, 128, part, 64));
                    DataCopy(dst, a, CreateAddrReg<Word>(row, 64, part, 128), all);
                }
            }
        } else if (which == 4) {
            DataCopy<Word, LoadDist::DIST_DINTLV_B32>(a, b, src);
            DataCopy<Word, StoreDist::DIST_INTLV_B32>(dst, b, a, all);
            DataCopy<uint16_t, StoreDist::DIST_PACK_B32>((__ubuf__ uint16_t*)(dst + 128),
                                                         (RegTensor<uint16_t>&)a, all);
        } else if (which == 5) {
            src += 3, dst += 1;
            DataCopyUnAlignPre(inward, src);
            for (uint16_t i = 0; i < 3; ++i) {
                DataCopyUnAlign<Word, UPDATE>(a, inward, src, 21);
                DataCopyUnAlign(dst, a, outward, 21);
            }
            DataCopyUnAlignPost(dst, outward, 0);
        } else if (which == 6) {
            for (uint16_t i = 0; i < 2; ++i) {
                AddrReg offset = CreateAddrReg<Word>(i, 50);
                LoadUnAlignPre(inward, src, offset);
                LoadUnAlign(a, inward, src, offset, 0);
                StoreUnAlign(dst, a, outward, offset);
                if (i == 1) {
                    StoreUnAlignPost(dst, outward, offset);
                }
            }
        } else if (which == 7) {
            Load(a, src + 1);
            Twice(a, all);
            DataCopyGather(b, src, a, all);
            Load(a, src + 2);
            DataCopyScatter(dst, b, a, all);
        } else if (which == 8) {
            DataCopy<Word, BLOCKS, UPDATE>(a, src, 2, 1, all);
            LoadAlign<Word, BLOCKS>(b, src, 2, all);
            StoreAlign<Word, BLOCKS, UPDATE>(dst, b, 2, 1, all);
            DataCopy<Word, BLOCKS>(dst, a, 2, all);
        } else if (which == 9) {
            MaskReg fourth = CreateMask<Word, MaskPattern::M4>();
            ClearSpr<SpecialPurposeReg::AR>();
            for (uint16_t i = 0; i < 2; ++i) {
                LoadAlign(a, src + 64 * i);
                GatherMask<Word, Reg::GatherMaskMode::STORE_REG>(b, a, fourth);
                StoreUnAlign<Word, UPDATE>(dst, b, outward);
            }
            StoreUnAlignPost(dst, outward);
        } else if (which == 10) {
            RegTensor<uint64_t, RegTraitNumTwo> pair;
            LoadAlign(pair, (__ubuf__ uint64_t*)src);
            StoreAlign(dst, (RegTensor<Word>&)pair.reg[1], all);
        } else if (which == 11) {
            DataCopy(all, src + 8);
            DataCopy<Word, MaskDist::DIST_NORM>(dst, all);
        } else if (which == 12) {
            LoadAlign(a, src);
            StoreAlign(dst + 64, a, all);  // the earlier store
            LoadAlign(b, dst + 64);        // the racing load
            StoreAlign(dst, b, all);
        } else if (which == 15 || which == 16) {  // src lies right after dst
            LoadAlign(a, src);
            Adds(b, a, COUNT, all);
            if (which == 15) {
                Scatter(dst, a, b, all);
            } else {
                Gather(a, dst, b, all);
                StoreAlign(dst, a, all);
            }
        } else if (which == 17) {
            LoadAlign(a, src);
            StoreAlign(dst, a, all);
            LocalMemBar<MemType::VEC_STORE, MemType::SCALAR_LOAD>();
            dst[64] = dst[5];
            dst[7] = 0;  // the racing scalar
        } else if (which == 18) {
            uint32_t left = 70;
            const MaskReg whole = plt_b32(left, POST_UPDATE);
            LoadAlign(a, src);
            StoreAlign(dst, a, whole);
            mem_bar(VST_VLD);
            LoadAlign(b, dst);
            StoreAlign(dst + 64, b, plt_b32(left, POST_UPDATE));
            StoreAlign(dst + 72, b, pset_b8(PAT_VL16));
        }
    }
}

extern "C" __global__ __aicore__ void transfers(GM_ADDR x, GM_ADDR y, int which, int count)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inward;
    TQue<TPosition::VECOUT, 1> outward;
    GlobalTensor<Word> from, to;
    pipe.InitBuffer(outward, 1, COUNT * sizeof(Word));
    pipe.InitBuffer(inward, 1, COUNT * sizeof(Word));
    from.SetGlobalBuffer((__gm__ Word*)x);
    to.SetGlobalBuffer((__gm__ Word*)y + COUNT * GetBlockIdx());
    LocalTensor<Word> in = inward.AllocTensor<Word>(), out = outward.AllocTensor<Word>();
    DataCopy(in, from, COUNT);
    if (which == 1) {
        inward.EnQue<TPosition::VECIN, TPosition::VECCALC>(in);
        in = inward.DeQue<TPosition::VECIN, TPosition::VECCALC, Word>();
    } else {
        inward.EnQue(in);
        in = inward.DeQue<Word>();
    }
    Duplicate(out, 0U, COUNT);

    auto dst = (Words)out.GetPhyAddr(), src = (Words)in.GetPhyAddr();
    if (which == 0) {
        asc_vf_call<Double<Word>>(dst, src, count);
    } else if (which == 1) {
        VF_CALL<Double<Word>>(dst, src, count);
    } else if (which == 2) {
        Double(dst, src, count);
    } else if (which == 13) {
        Double(dst + 160, src, count + GetBlockIdx());
    } else if (which == 14) {
        Double(dst + 192, src, count);
    } else {
        Move(which, dst, src);
    }
    if (which == 9) {
        PipeBarrier<PIPE_ALL>();
        out.SetValue(COUNT - 1, GetSpr<SpecialPurposeReg::AR>());
    }

    inward.FreeTensor(in);
    outward.EnQue(out);
    out = outward.DeQue<Word>();
    DataCopy(to, out, COUNT);
    outward.FreeTensor(out);
}
