#pragma once

#include "runtime/decoders/decoder.hpp"
#include "runtime/decoders/enqueue_check.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::decoders {

enum class Function : std::uint8_t { Enqueue, GetCorrections, Reset };

/// An id is the first four bytes of the MD5 of a name, without `_ui64` or with it.
struct FunctionRow {
    Function function;
    std::string_view name;
    std::uint64_t id;
    std::uint64_t ui64_id;
    std::size_t arguments;
    std::size_t results;
};

inline constexpr FunctionRow kFunctions[] = {
    {Function::Enqueue, "enqueue_syndromes", 835513879, 3644577968, 4, 0},
    {Function::GetCorrections, "get_corrections", 875590402, 3961730203, 3, 1},
    {Function::Reset, "reset_decoder", 3447236031, 228606885, 1, 0},
};

/// Holds a decoder with the maps from a program's bits to its detectors, and from its faults to observables.
struct ConfiguredDecoder {
    std::unique_ptr<Decoder> decoder;
    /// A row for each detector, and a column for each bit of the buffer.
    SparseMatrix bits_of;
    std::size_t observables;
    /// A bit for each observable that some fault flips.
    Word flippable;
    EnqueueCheck enqueue_check;
};

/// One context's buffers and corrections. The functions are by lookup and the decoders by id; both must
/// outlive it.
std::unique_ptr<modules::Session> open_session(std::span<const Function> functions,
                                               std::span<const ConfiguredDecoder> configured_decoders,
                                               const StopFlag& stop);

}  // namespace hugrun::decoders
