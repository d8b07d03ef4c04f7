// What host code says about a case. A refusal shows it.
#pragma once

namespace aicore::host {

enum class Level { Debug, Info, Warning, Error };

constexpr bool Logs(Level level) { return level >= Level::Warning; }

void Log(Level level, const char* file, int line, const char* format, ...);

// The bytes of the answer to a question of ask.h. A refusal ends the host's call.
const char* AnswerTo(const char* question);

// Ends the call, and refuses the case by this name.
[[noreturn]] void NotEmulated(const char* name);

}  // namespace aicore::host
