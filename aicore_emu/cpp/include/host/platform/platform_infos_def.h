// The chip's description, as the framework offers it. Every object describes the chip of the case.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "platform/soc_spec.h"

// Host code relies on the vendor's headers for these.
using std::map;
using std::string;
using std::vector;

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    bool Init() { return true; }
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumByType(const std::string& type) const;
    // The whole buffer, with nothing held back.
    void GetLocalMemSize(const LocalMemType& type, uint64_t& size) const;
    void GetLocalMemBw(const LocalMemType& type, uint64_t& bytesPerCycle) const;

    // By the sections and keys of the vendor's platform files. False where there is none.
    bool GetPlatformRes(const std::string& section, const std::string& key,
                        std::string& value) const;
    bool GetPlatformRes(const std::string& section,
                        std::map<std::string, std::string>& values) const;
    template <typename... Arguments>
    bool GetPlatformResWithLock(Arguments&&... arguments) const
    {
        return GetPlatformRes(arguments...);
    }
};

}  // namespace fe

namespace aicore::host {

fe::PlatFormInfos* CurrentPlatform();

}  // namespace aicore::host
