// Passes the questions of aicore_host/ask.h to Python.
#include "aicore/host.h"
#include "aicore_host/log.h"

const char* aicore::host::AnswerTo(const char* question)
{
    int64_t words[] = {WordOf(question), 0};
    Request("library", words);
    const char* reply = reinterpret_cast<const char*>(words[0]);
    if (words[1] != 0) {
        aicore_fail("refused: %s", reply);
    }
    return reply;
}
