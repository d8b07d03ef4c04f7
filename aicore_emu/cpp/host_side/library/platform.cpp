// The platform's answers, from the figures that host_side/platform.py packs.
#include <cstring>

#include "library.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

using platform_ascendc::CoreMemType;

// After it stand a section, a key and a value, again and again, each ending in a zero.
struct ChipFigures {
    uint64_t socVersion;
    uint64_t architecture;
    uint64_t cores;
    uint64_t cubeCores;
    uint64_t extraVectorCores;
    uint64_t registerBytes;
    uint64_t systemWorkspace;
    uint64_t groupWorkspace;
    uint64_t l2Rate;
    uint64_t memoryRate;
    uint64_t heldBack;
    uint64_t sizes[static_cast<int>(CoreMemType::RESERVED)];
};

const ChipFigures& Figures()
{
    return *static_cast<const ChipFigures*>(aicore::host::call.platform);
}

uint64_t WholeSize(CoreMemType type)
{
    return type < CoreMemType::RESERVED ? Figures().sizes[static_cast<int>(type)] : 0;
}

uint64_t RateOf(CoreMemType type)
{
    return type == CoreMemType::L2    ? Figures().l2Rate
           : type == CoreMemType::HBM ? Figures().memoryRate
                                      : 0;
}

}  // namespace

fe::PlatFormInfos* aicore::host::CurrentPlatform()
{
    static fe::PlatFormInfos platform;
    return &platform;
}

namespace fe {

uint32_t PlatFormInfos::GetCoreNum() const { return Figures().cores; }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const
{
    const bool isVector = type == "VectorCore" || type == "MIX_AIV";
    const uint64_t extra = Figures().extraVectorCores;
    return !isVector ? Figures().cubeCores : extra != 0 ? extra : Figures().cores;
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& type, uint64_t& size) const
{
    size = type < LocalMemType::RESERVED ? WholeSize(static_cast<CoreMemType>(type)) : 0;
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType& type, uint64_t& bytesPerCycle) const
{
    bytesPerCycle = RateOf(static_cast<CoreMemType>(type));
}

bool PlatFormInfos::GetPlatformRes(const std::string& section,
                                   std::map<std::string, std::string>& values) const
{
    const auto after = [](const char* text) { return text + strlen(text) + 1; };
    values.clear();
    for (const char* entry = reinterpret_cast<const char*>(&Figures() + 1); *entry != 0;) {
        const char* key = after(entry);
        const char* value = after(key);
        if (section == entry) {
            values[key] = value;
        }
        entry = after(value);
    }
    return !values.empty();
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key,
                                   std::string& value) const
{
    std::map<std::string, std::string> values;
    if (!GetPlatformRes(section, values) || values.count(key) == 0) {
        return false;
    }
    value = values[key];
    return true;
}

PlatformInfoManager& PlatformInfoManager::Instance()
{
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& platform,
                                                               OptionalInfo& optional)
{
    const PlatFormInfos chip;
    chip.GetPlatformRes("version", "SoC_version", optional.soc_version);
    chip.GetPlatformRes("version", "Short_SoC_version", platform.str_info.short_soc_version);
    chip.GetPlatformRes("version", "AIC_version", platform.str_info.aic_version);
    platform.soc_info = {chip.GetCoreNumByType("AiCore"), chip.GetCoreNumByType("VectorCore"),
                         WholeSize(CoreMemType::HBM), WholeSize(CoreMemType::L2)};
    platform.ai_core_spec = {WholeSize(CoreMemType::L0_A), WholeSize(CoreMemType::L0_B),
                             WholeSize(CoreMemType::L0_C), WholeSize(CoreMemType::L1),
                             WholeSize(CoreMemType::UB)};
    return 0;
}

}  // namespace fe

namespace platform_ascendc {

SocVersion PlatformAscendC::GetSocVersion() const
{
    return static_cast<SocVersion>(Figures().socVersion);
}

NpuArch PlatformAscendC::GetCurNpuArch() const
{
    return static_cast<NpuArch>(Figures().architecture);
}

uint32_t PlatformAscendC::GetCoreNum() const { return Figures().cores; }
uint32_t PlatformAscendC::GetCoreNumAic() const { return Figures().cubeCores; }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return Figures().cores; }
uint32_t PlatformAscendC::GetCoreNumVector() const { return Figures().extraVectorCores; }
uint32_t PlatformAscendC::GetVecRegLen() const { return Figures().registerBytes; }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return Figures().systemWorkspace; }
uint32_t PlatformAscendC::GetResCubeGroupWorkSpaceSize() const { return Figures().groupWorkspace; }

void PlatformAscendC::GetCoreMemSize(const CoreMemType& type, uint64_t& size) const
{
    const uint64_t withheld = type == CoreMemType::UB   ? Figures().heldBack + reservedBytes_
                              : type == CoreMemType::L1 ? Figures().heldBack
                                                        : 0;
    size = WholeSize(type) - std::min(WholeSize(type), withheld);
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& type, uint64_t& bytesPerCycle) const
{
    bytesPerCycle = RateOf(type);
}

void PlatformAscendC::ReserveLocalMemory(ReservedSize size)
{
    reservedBytes_ = 8192U << static_cast<int>(size);
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores,
                                            uint32_t vectorCores) const
{
    if (cubeCores == 0 || cubeCores > vectorCores) {
        return slices;
    }
    const uint32_t ratio = vectorCores / cubeCores;
    const uint32_t groups = slices / ratio + (slices % ratio != 0 ? 1 : 0);
    return ratio == 2 && groups > cubeCores ? 0 : groups;
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char* /*socVersion*/)
{
    static PlatformAscendC platform(aicore::host::CurrentPlatform());
    return &platform;
}

}  // namespace platform_ascendc
