// What host code says about a case. A refusal shows it.
#pragma once

namespace aicore::host {

enum class Level { Debug, Info, Warning, Error };

constexpr bool Logs(Level level) { return level >= Level::Warning; }

void Log(Level level, const char* file, int line, const char* format, ...);

// Ends the call, and refuses the case by this name.
[[noreturn]] void NotEmulated(const char* name);

}  // namespace aicore::host
