#include "runtime/states/near_clifford/limits.hpp"

#include <bit>
#include <cmath>

#include "extension/fail.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/states/coherent_noise.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/no_room.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// The pool keeps up to six vectors of any size, and a step needs its working copy and its results too.
constexpr std::size_t kBytesPerAmplitude = 8 * sizeof(std::complex<double>);

std::size_t most_factor_qubits() { return std::bit_width(memory_limit() / kBytesPerAmplitude) - 1; }

void undo_widening(Context& context) {
    auto& widening = context.kept<Widening>();
    if (!widening.has_happened || context.lanes.size() == 1) return;
    widening.is_allowed = widening.has_happened = false;
    throw lanes::TooWide();
}

}  // namespace

void require_room(std::size_t qubits) {
    if (qubits <= kSmallFactor || qubits <= most_factor_qubits()) return;
    throw NoRoom(Simulator::NearClifford, qubits, [qubits](std::size_t all) {
        return fmt::format(
            "at least {} entangled qubits carry magic at once, which need {:.3g} GiB, but there are only "
            "{:.3g} GiB ({} are in superposition)",
            qubits, std::ldexp(kBytesPerAmplitude, static_cast<int>(qubits) - 30),
            std::ldexp(memory_limit(), -30), all);
    });
}

bool is_dense_cheaper(std::size_t factor_qubits, std::size_t superposed, Context& context) {
    // No machine holds more, on the host or on a GPU.
    constexpr std::size_t kMostDense = 40;
    constexpr std::size_t kLeastSaving = 6;
    if (context.options.simulator != Simulator::Auto || factor_qubits <= kSmallFactor) return false;
    if (superposed > factor_qubits + kLeastSaving || superposed > kMostDense) return false;
    undo_widening(context);
    return superposed <= most_factor_qubits() + 3 || factor_qubits > most_factor_qubits();
}

bool accepts_factor(std::size_t factor_qubits, std::size_t superposed, Context& context) {
    undo_widening(context);
    if (is_dense_cheaper(factor_qubits, superposed, context)) return false;
    if (context.options.simulator != Simulator::Auto) require_room(factor_qubits);
    if (factor_qubits > CoherentNoise::kMostFactorQubits && CoherentNoise::has_limits(context)) {
        throw NoRoom(Simulator::NearClifford, superposed, [factor_qubits](std::size_t /*all*/) {
            return fmt::format("{} qubits carry magic; choose near-clifford to go on", factor_qubits);
        });
    }
    return factor_qubits <= most_factor_qubits();
}

}  // namespace hugrun::quantum::near_clifford
