// The parts of the host library that a program's tiling uses. Its build is one translation unit.
#pragma once
#pragma clang system_header

// NOLINTBEGIN(bugprone-suspicious-include,misc-definitions-in-headers)
#include "library/data_types.cpp"
#include "library/platform.cpp"
#include "library/questions.cpp"
#include "library/tiling_structs.cpp"

void aicore::host::NotEmulated(const char* name) { aicore_fail("%s is not emulated", name); }

void aicore::host::Log(Level /*level*/, const char* /*file*/, int /*line*/, const char* /*format*/,
                       ...)
{
}

void aicore::host::NoteStruct(const void* /*place*/, const char* /*description*/) {}

static const bool aicoreHasPlatform = [] {
    int64_t address = 0;
    aicore::Request("platform", &address);
    aicore::host::call.platform = reinterpret_cast<const void*>(address);
    return true;
}();
// NOLINTEND(bugprone-suspicious-include,misc-definitions-in-headers)
