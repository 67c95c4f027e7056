#pragma once

#include "runtime/gpu/manifest/steps.hpp"

namespace hugrun::gpu {

struct Buffer {
    /// Absent until the step that first writes a temporary.
    std::optional<DataType> type;
    std::size_t offset = 0;
    bool is_read_only = false;
    bool is_written = false;
};

/// The buffers of a lane's memory by name, each placed after the last.
struct Buffers {
    explicit Buffers(const Manifest& manifest) {
        for (const Manifest::Declaration& state : manifest.state)
            place(named[state.name], declared_type(state, {}));
    }

    static DataType declared_type(const Manifest::Declaration& declared, const Variables& variables) {
        return at_place(declared.place, [&] { return instantiate(*declared.type, variables); });
    }

    void place(Buffer& buffer, const DataType& type) {
        buffer.type = type;
        buffer.offset = std::exchange(end, end + round_up(type.size, sizeof(Word)));
    }

    std::map<std::string, Buffer, std::less<>> named;
    std::size_t end = 0;
};

/// A step's arguments as C++.
struct BoundStep {
    /// The kernel's.
    Variables variables;
    /// The C++ type of a built-in kernel's operator.
    std::string operator_type;
    /// Statements that must come before the call.
    std::string constants;
    /// Each after a comma.
    std::string arguments;
    /// The parameters with their types, for messages.
    std::string description;
    std::vector<const Buffer*> written;
};

/// Infers a kernel's variables from a step's bindings, checks each binding, and places the temporaries that
/// the step is first to write. `outer` holds the variables of the step's function.
BoundStep bind_step(const Manifest& manifest, const Manifest::Step& step, const Variables& outer,
                    Buffers& buffers, Source& source);

}  // namespace hugrun::gpu
