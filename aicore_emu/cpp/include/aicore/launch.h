// Both ends of a <<<...>>> launch. cpp/launch_syntax.py writes the code that uses them.
#pragma once

#include <type_traits>
#include <utility>

#include "aicore/entry.h"
#include "aicore/host.h"

namespace aicore {

// What stands between the chevrons. A launch runs at once, so its stream makes no difference.
struct LaunchConfig {
    template <typename Second = int>
    explicit LaunchConfig(int64_t blocks, Second /*dynamicUb*/ = {}, const void* /*stream*/ = {})
        : blocks(blocks)
    {
    }

    int64_t blocks;
};

// One instance of a kernel, as a core's build lists it. cpp/program.py reads it.
struct KernelInstance {
    const char* signature;  // the same in the host's build
    int64_t entry;
    void (*run)(void* record);
};

// A launch's arguments live on the heap, since the host's stack is moved away while a core runs.
template <typename... Types>
void Launch(const char* signature, LaunchConfig config, const Types&... values)
{
    const auto request = [&](const Types*... copies) {
        const auto* addresses = new const void*[sizeof...(Types) + 1]{copies..., nullptr};
        const void* const list = static_cast<const void*>(addresses);
        int64_t words[] = {WordOf(signature), config.blocks, WordOf(list)};
        Request("launch", words);
        delete[] addresses;
        (delete copies, ...);
    };
    request(new Types(values)...);
}

void Keep(const KernelInstance& instance);  // never called, since a core runs no host code

template <typename Signature, Signature* kernel>
struct Launched;

// The launch's first argument is the address of `addresses`, above.
template <typename... Types, void (*kernel)(Types...)>
struct Launched<void(Types...), kernel> {
    static void Run(void* /*record*/)
    {
        aicore_construct_globals();
        Call(*reinterpret_cast<void* const* const*>(CurrentRecord().arguments),
             std::index_sequence_for<Types...>());
        isa::the_end_of_the_kernel();
    }

private:
    template <size_t... index>
    static void Call([[maybe_unused]] void* const* addresses, std::index_sequence<index...> /*all*/)
    {
        kernel(*static_cast<std::remove_reference_t<Types>*>(addresses[index])...);
    }
};

struct CommandLine {
    int64_t count;
    char** words;
};

template <typename Main>
int CallMain(Main* main, const CommandLine& line)
{
    if constexpr (std::is_invocable_v<Main>) {
        return main();
    } else if constexpr (std::is_invocable_v<Main, int, const char**>) {
        return main(static_cast<int>(line.count), const_cast<const char**>(line.words));
    } else {
        return main(static_cast<int>(line.count), line.words);
    }
}

}  // namespace aicore
