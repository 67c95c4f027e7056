#pragma once

#include <array>

#include "runtime/gpu/source.hpp"

namespace hugrun::gpu {

struct Manifest;

struct LaunchShape {
    unsigned threads() const { return block[0] * block[1] * block[2]; }
    bool is_one_block() const { return grid == std::array{1U, 1U, 1U}; }

    std::array<unsigned, 3> grid = {1, 1, 1};
    std::array<unsigned, 3> block = {1, 1, 1};
    unsigned shared_bytes = 0;
};

/// A module specialised to the functions that a program looks up: each is a list of launches over the memory
/// of a lane. That memory holds the manifest's state, then the running function's inputs, outputs and
/// temporaries, and last the `HUGRUN_STATE`, whose size only the compiler knows.
struct Plan {
    struct Launch {
        /// For messages: "square in m.json".
        std::string label;
        /// For one lane.
        LaunchShape shape = {};
        unsigned min_blocks = 1;
        bool is_on_cpu = false;
        /// It does nothing to a lane whose state is made already.
        bool is_for_fresh_lanes = false;
    };

    struct Function {
        Packer inputs;
        Packer outputs;
        /// See prelude/protocol.cuh.
        std::size_t record_words;
        std::size_t answer_words;
        /// Indices of `launches`. There are none in a resident module.
        std::vector<std::size_t> launches = {};
    };

    /// Throws `Error` for a function that is missing or does not fit, as far as shows without compiling.
    Plan(const Manifest& manifest, std::span<const Lookup> lookups, bool is_resident);

    /// For hugrun's own device code, which defines each launch's kernel with `HUGRUN_ENTRY`.
    Plan(const std::string& name, std::string code, std::vector<Launch> launches);

    /// The generated kernel of a launch, and what gives the address of the function that a site calls.
    static std::string kernel_name(std::size_t launch);
    static std::string address_name(std::size_t site);

    bool uses_cpu() const;

    /// The `.cu` units, and the `.cpp` ones.
    Source device;
    Source cpu;
    /// To be linked with `device`.
    std::vector<Unit> precompiled;
    std::vector<Launch> launches;
    /// In the order of the lookups.
    std::vector<Function> functions;
    /// If so, its one launch serves every function.
    bool is_resident;
    /// The bytes of a lane's memory before the `HUGRUN_STATE`.
    std::size_t buffers_size = 0;
};

}  // namespace hugrun::gpu
