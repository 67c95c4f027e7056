#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "hugrun/runtime/decoding.hpp"

namespace hugrun {
namespace {

/// With bit 0 on the right, as a number is written.
std::string binary(std::uint64_t bits, std::uint64_t size) {
    return fmt::format("0b{:0{}b}", bits, size >= 1 && size <= 64 ? size : 1);
}

}  // namespace

std::string to_string(const DecoderCall& call) {
    std::vector<std::string> arguments;
    arguments.reserve(call.arguments.size());
    for (const std::uint64_t argument : call.arguments)
        arguments.push_back(std::to_string(static_cast<std::int64_t>(argument)));
    const std::uint64_t size = arguments.size() > 1 ? call.arguments[1] : 0;
    if (call.function == "enqueue_syndromes" && arguments.size() > 2)
        arguments[2] = binary(call.arguments[2], size);
    std::string text = fmt::format("shot {}: {}({})", call.shot, call.function, with_commas(arguments));
    if (call.result) text += " = " + binary(*call.result, size);
    if (!call.decode) return text;
    const Decode& decode = *call.decode;
    text += fmt::format("\n  detectors [{}]", with_commas(decode.detectors));
    if (decode.faults) text += fmt::format(", faults [{}]", with_commas(*decode.faults));
    return text + fmt::format(", observables [{}], {}", with_commas(decode.observables),
                              decode.converged ? "converged" : "not converged");
}

std::vector<std::string> warnings_of(const DecoderCounts& counts) {
    std::vector<std::string> warnings;
    const auto warn = [&](std::uint64_t count, const std::string& what) {
        if (count != 0) warnings.push_back(fmt::format("decoder {}: {}", counts.id, what));
    };
    warn(counts.unconverged,
         fmt::format("{} of {} did not converge", counts.unconverged, counted(counts.decodes, "decode")));
    warn(counts.early_reads,
         fmt::format(
             "corrections were read {} while the buffer was only partly full; a decode starts when every "
             "bit that D_sparse reads has been enqueued",
             counted(counts.early_reads, "time")));
    warn(counts.leftovers,
         fmt::format("enqueued bits were left undecoded {}, at a reset or when the context was discarded",
                     counted(counts.leftovers, "time")));
    warn(counts.excess_bits, fmt::format("{} had bits set beyond the size, which were ignored",
                                         counted(counts.excess_bits, "enqueue")));
    return warnings;
}

}  // namespace hugrun
