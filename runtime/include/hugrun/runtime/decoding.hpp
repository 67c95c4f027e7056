#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hugrun {

/// What one decoder of the `cudaq-qec` module did in the shots that were delivered.
struct DecoderCounts {
    std::uint64_t id = 0;
    std::uint64_t decodes = 0;
    /// Decodes whose correction does not explain the detectors that fired.
    std::uint64_t unconverged = 0;
    /// How often corrections were read while enqueued bits were still waiting to be decoded.
    std::uint64_t early_reads = 0;
    /// How often such bits were never decoded, because the decoder was reset or its context ended.
    std::uint64_t leftovers = 0;
    /// Enqueues that had bits set beyond their size.
    std::uint64_t excess_bits = 0;
};

/// What a decode saw and found, as indices in ascending order.
struct Decode {
    std::vector<std::uint32_t> detectors;
    /// Absent if the decoder tells only the observables.
    std::optional<std::vector<std::uint32_t>> faults;
    std::vector<std::uint32_t> observables;
    bool converged = true;
};

/// One call of the `cudaq-qec` module.
struct DecoderCall {
    std::uint64_t shot = 0;
    /// The function's name, without its ending `_ui64`.
    std::string function;
    std::vector<std::uint64_t> arguments;
    std::optional<std::uint64_t> result;
    /// The decode that this call caused, if it filled the decoder's buffer.
    std::optional<Decode> decode;
};

/// Describes the call for people.
std::string to_string(const DecoderCall& call);
/// Returns a sentence for each thing that the user should hear of, and none if all went well.
std::vector<std::string> warnings_of(const DecoderCounts& counts);

}  // namespace hugrun
