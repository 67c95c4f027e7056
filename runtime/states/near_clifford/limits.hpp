#pragma once

#include <cstddef>

namespace hugrun::quantum {
class Context;
}

namespace hugrun::quantum::near_clifford {

/// A factor of so many qubits is always welcome.
inline constexpr std::size_t kSmallFactor = 12;

/// Whether sides on this thread may merge by activating qubits on which their stabilizers differ.
///
/// A side then has the active qubits of all its lanes together. If a large factor follows, that may be the
/// cause, so the two functions below stop the widening and throw `lanes::TooWide`, which runs the shots
/// again.
struct Widening {
    explicit Widening(const Context& /*context*/) {}

    bool is_allowed = true;
    bool has_happened = false;
};

/// Throws `Error` unless the memory can hold a factor of so many qubits.
void require_room(std::size_t qubits);

/// Returns whether `auto` should go over to a state vector of `superposed` qubits, which keeps gates local
/// and fuses them, rather than have a factor of `factor_qubits` qubits.
bool is_dense_cheaper(std::size_t factor_qubits, std::size_t superposed, Context& context);

/// Returns whether to go on to a factor of `factor_qubits` qubits, or else to decline. Throws `Error` if it
/// cannot be held and the user has chosen this simulator.
bool accepts_factor(std::size_t factor_qubits, std::size_t superposed, Context& context);

}  // namespace hugrun::quantum::near_clifford
