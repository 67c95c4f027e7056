#pragma once

#include <algorithm>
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
///
/// A plan that checks bounds runs only on the host back end; see `HostSteps`. Its state buffers have margins,
/// and its temporaries are not in the lane's memory.
struct Plan {
    /// A buffer that a function's steps use, in a plan that checks bounds.
    struct Buffer {
        enum class Role : std::uint8_t { Input, Output, Temporary, State, Data };

        /// Returns how many spare bytes lie on each side of a state buffer of this size.
        static std::size_t margin(std::size_t size) {
            return round_up(std::clamp<std::size_t>(size, 512, 4096), 64);
        }

        std::string name;
        /// The type as a manifest writes it.
        std::string type;
        Role role;
        /// Where the buffer starts in a lane's memory or, for data, in the module's data.
        std::size_t offset;
        std::size_t size;
        /// How many steps write it.
        std::size_t writers;
    };

    struct Launch {
        /// Messages call the launch by this label, such as "square in m.json".
        std::string label;
        /// This is the shape of the launch for one lane.
        LaunchShape shape = {};
        unsigned min_blocks = 1;
        bool is_on_cpu = false;
        /// It does nothing to a lane whose state is made already.
        bool is_for_fresh_lanes = false;
        /// Whether `HostSteps` runs it for one lane at a time.
        bool is_lane_by_lane = false;
        /// Indices of the function's `buffers`: all that the kernel is given, and those that it may write.
        std::vector<std::size_t> bound = {};
        std::vector<std::size_t> written = {};
    };

    struct Function {
        Packer inputs;
        Packer outputs;
        /// See prelude/protocol.cuh.
        std::size_t record_words;
        std::size_t answer_words;
        /// Indices of `launches`. There are none in a resident module.
        std::vector<std::size_t> launches = {};
        /// Whether the record's last word is the address of the module's data.
        bool reads_data = false;
        std::vector<Buffer> buffers = {};
    };

    /// Throws `Error` for a function that is missing or does not fit, as far as shows without compiling.
    Plan(const Manifest& manifest, std::span<const Lookup> lookups, bool is_resident,
         bool checks_bounds = false);

    /// For hugrun's own device code, which defines each launch's kernel with `HUGRUN_ENTRY`.
    Plan(const std::string& name, std::string code, std::vector<Launch> launches);

    /// The generated kernel of a launch, and what gives the address of the function that a site calls.
    static std::string kernel_name(std::size_t launch);
    static std::string address_name(std::size_t site);

    bool uses_cpu() const;

    /// The `.cu` units, and the `.cpp` ones.
    Source device;
    Source cpu;
    /// These units are linked with `device`.
    std::vector<Unit> precompiled;
    std::vector<Launch> launches;
    /// There is a function for each lookup, in the same order.
    std::vector<Function> functions;
    /// If so, its one launch serves every function.
    bool is_resident;
    bool checks_bounds = false;
    /// The contents of the manifest's data, or null if it has none.
    std::shared_ptr<const std::string> data;
    /// The bytes of a lane's memory before the `HUGRUN_STATE`.
    std::size_t buffers_size = 0;
};

}  // namespace hugrun::gpu
