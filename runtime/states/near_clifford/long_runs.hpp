#pragma once

#include "runtime/states/near_clifford/waiting.hpp"

namespace hugrun::quantum {
class Context;
}

namespace hugrun::quantum::near_clifford {

/// How many shots the whole run has. Each thread has one of these, from `Context::kept`.
struct RunLength {
    explicit RunLength(const Context& /*context*/) {}

    std::uint64_t shots = 1;
};

/// A deep, wide circuit may fit in memory and still take hours: each measurement retires one qubit of a large
/// factor, and the next brings another in. Under `auto`, this gives such a run a trial as a matrix product
/// state, and throws `Error` once that has failed. It is called before a measurement that needs a factor of
/// `factor_qubits` qubits.
void refuse_long_run(std::size_t factor_qubits, const Waiting& waiting, const QubitSet& active,
                     std::span<const Factor> factors, std::size_t superposed, Context& context);

}  // namespace hugrun::quantum::near_clifford
