#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

/// A library that stands in for libcuda.so.1, as an H100. It records the calls that it gets, holds them to
/// the rules in cuda.h, and can fail any of them. It cannot run a cubin, so it runs the same plan compiled
/// for the host. It has the state vector's kernels built in.
///
/// It does what the driver is allowed to, and not what is kind: a copy reads or writes the host's memory only
/// when its turn comes, a forked child does not inherit mapped memory, and objects work only in the context
/// of their own card.
struct StandIn {
    struct Launch {
        std::size_t kernel;
        std::array<unsigned, 3> grid;
        std::array<unsigned, 3> block;
        std::vector<std::uint64_t> parameter;
        unsigned shared_bytes;
    };

    struct Twin {
        std::uint64_t state_size = 1;
        /// By kernel.
        std::vector<std::size_t> parameter_words;
        /// False if the kernel traps.
        std::function<bool(Launch&)> run;
        /// The bytes of stack that its recursion takes. With a lower limit, its kernels fault.
        std::size_t recursion_bytes = 0;
        /// The value of `HUGRUN_STACK`.
        std::uint64_t stack_wish = 0;
    };

    enum class Pace : std::uint8_t {
        AtLaunch,
        /// Once its stream has been asked twice.
        Late,
        /// On a thread that its stream has.
        Concurrent,
    };

    /// The call of this index fails.
    std::size_t failing_call = SIZE_MAX;
    /// The calls of these names fail, with these results.
    std::map<std::string, int> results;
    /// When a kernel runs.
    Pace pace = Pace::Late;
    /// Waiting for a late kernel is slow, so after this many the pace becomes `AtLaunch`.
    std::size_t late_launches = 500;
    /// Of the modules that will be loaded, in order. One without a twin cannot be launched.
    std::deque<Twin> twins;
    /// In bytes, like `most_allocated`.
    std::size_t memory = std::size_t{80} << 30;
    std::function<void()> on_launch;
    int version = 13000;
    /// Of every kernel.
    int stack_bytes = 0;
    /// The architecture of each card.
    std::vector<int> cards = {90};
    int compute_mode = 0;
    int most_shared_bytes = 227 * 1024;
    /// If this is not 0, a kernel that runs for longer ends in CUDA_ERROR_LAUNCH_TIMEOUT.
    int watchdog_milliseconds = 0;

    /// Pushes and pops of contexts are left out, and so are questions that cannot fail.
    std::vector<std::string> calls;
    /// How many kernels each card has been given.
    std::map<int, std::size_t> launches_by_card;
    /// The largest number of streams that have had work at once.
    std::size_t most_busy_streams = 0;
    std::size_t most_allocated = 0;
    std::vector<std::string> broken_rules;
    /// Contexts, modules, streams and allocations that have not been released.
    std::size_t held = 0;
};

StandIn& stand_in();

/// Returns the thread's stack of current contexts, as the numbers of their cards.
std::vector<int> current_contexts();
