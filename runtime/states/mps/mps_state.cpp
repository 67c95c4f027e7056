#include "runtime/states/mps/mps_state.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "extension/fail.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/states/coherent_noise.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/evolution.hpp"
#include "runtime/states/mps/fidelity.hpp"
#include "runtime/states/mps/layout.hpp"
#include "runtime/states/mps/observables.hpp"
#include "runtime/states/no_room.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum::mps {
namespace {

constexpr std::size_t kMostWaiting = 1 << 16;
/// A state output may pass through this many amplitudes.
constexpr std::size_t kMostShownEntries = 1 << 26;

/// Returns what a Pauli after a held gate is before it.
Matrix seen_before(const Matrix& held, Pauli pauli) {
    return product(adjoint(held), product(matrix_of(pauli), held));
}

}  // namespace

/// What became of the last gates that a thread applied to qubits in |0>. Each group of a run usually starts
/// with the same gates, so they are done once.
struct MpsState::Remembered {
    explicit Remembered(const Context& /*context*/) {}

    std::vector<WireGate> gates;
    Clusters clusters;
    double fidelity = 1;
    std::optional<TooEntangled> refusal;
};

MpsState& MpsState::own(Context& context) {
    MpsState& state = context.own<MpsState>();
    state.queue_.grow(context.qubit_count);
    state.cluster_of_.resize(state.queue_.qubit_count(), kNoCluster);
    return state;
}

Truncation MpsState::truncation() const {
    const SimulationOptions& options = context_->options;
    const std::size_t most_bond = CoherentNoise::has_limits(*context_) ? CoherentNoise::kMostBond : kMostBond;
    return {.max_bond = options.max_bond,
            .tolerance = 1 - options.truncation_fidelity,
            .stop = context_->stop,
            .trial = &context_->kept<Trial>(),
            .refused_bond = options.max_bond ? SIZE_MAX : most_bond + 1,
            .most_bytes = memory_limit() / 2};
}

bool MpsState::is_layout_known() const {
    const auto is_short = [&](const WireGate& gate) {
        if (gate.wires.empty()) return true;
        const std::uint32_t key = cluster_of_[gate.wires[0]];
        if (key == kNoCluster) return false;
        const Chain& chain = clusters_.at(key).chain;
        const std::size_t site = chain.site_of(gate.wires[0]);
        return std::ranges::all_of(gate.wires, [&](Wire wire) {
            return cluster_of_[wire] == key &&
                   std::max(site, chain.site_of(wire)) - std::min(site, chain.site_of(wire)) <= 2;
        });
    };
    return queue_.gates().size() >= 2 * queue_.qubit_count() || std::ranges::all_of(queue_.gates(), is_short);
}

std::shared_ptr<State> MpsState::copy() {
    // Doing the waiting gates now saves each copy from doing them, but a layout that has seen only a few
    // gates may be poor. And what a truncation drops depends on the order of the work, which other shots must
    // not influence.
    if (!truncates(context_->options) && is_layout_known()) flush();
    return std::make_shared<MpsState>(*this);
}

std::size_t MpsState::copy_bytes() const {
    std::size_t bytes = queue_.gates().size_bytes();
    for (const auto& [key, cluster] : clusters_) bytes += cluster.chain.bytes();
    return bytes;
}

std::optional<bool> MpsState::known_value(Qubit qubit) const {
    if (qubit >= queue_.qubit_count()) return false;
    const Wire wire = queue_.wire_of(qubit);
    const Matrix& held = queue_.held(wire);
    if (!is_alone(wire) || (held.m00 != 0.0 && held.m10 != 0.0)) return std::nullopt;
    return held.m10 != 0.0;
}

void MpsState::separate_lanes_at(Qubit qubit, Context& context) {
    const auto& state = static_cast<const MpsState&>(*context.state);
    if (qubit >= state.queue_.qubit_count()) return;
    const std::uint32_t key = state.cluster_of_[state.queue_.wire_of(qubit)];
    if (key == kNoCluster || !state.clusters_.at(key).classes) return;
    state.clusters_.at(key).classes.separate(context);
    own(context).clusters_.at(key).stop_sampling(context);
}

void MpsState::separate_lanes(Context& context) {
    for (Qubit qubit = 0; qubit < context.qubit_count; ++qubit) separate_lanes_at(qubit, context);
}

void MpsState::apply_clifford(const MatrixGate& gate, Context& context) {
    Matrix matrix = gate.matrix;
    Qubit target = gate.target;
    std::vector<Qubit> controls;
    for (const Qubit control : gate.controls) {
        const std::optional<bool> known = known_value(control);
        if (known == false) return;
        if (!known) controls.push_back(control);
    }
    if (!controls.empty() && matrix.is_diagonal() && known_value(target)) {
        matrix = {1, 0, 0, *known_value(target) ? matrix.m11 : matrix.m00};
        target = controls.back();
        controls.pop_back();
    }
    // A gate on one qubit is only held, and so suits every class of lanes.
    if (!controls.empty()) separate_lanes_at(target, context);
    for (const Qubit control : controls) separate_lanes_at(control, context);
    MpsState& state = own(context);
    state.queue_.add(matrix, target, controls);
    if (state.queue_.gates().size() >= kMostWaiting) state.flush();
}

bool MpsState::apply(const MatrixGate& gate, Context& context) {
    const Matrix matrix = context.seen_through_frames(gate);
    static_cast<MpsState&>(*context.state).apply_clifford({matrix, gate.target, gate.controls}, context);
    return true;
}

void MpsState::run(std::vector<WireGate> gates) {
    const auto take_chain = [&](Wire wire) -> std::optional<Chain> {
        if (cluster_of_[wire] == kNoCluster) return std::nullopt;
        return std::move(clusters_.extract(cluster_of_[wire]).mapped().chain);
    };
    Truncation limits = truncation();
    for (Entangled& entangled : sort_by_entanglement(std::move(gates), cluster_of_.size(), take_chain)) {
        Chain chain = lay_out(entangled, limits);
        evolve(chain, entangled.gates, limits);
        const std::uint32_t key = clusters_.empty() ? 0 : clusters_.rbegin()->first + 1;
        for (const Wire wire : chain.wires()) cluster_of_[wire] = key;
        clusters_.emplace(key, Cluster{std::move(chain)});
    }
    fidelity_ *= limits.fidelity;
}

void MpsState::flush() {
    if (queue_.gates().empty()) return;
    std::size_t qubits = 0;
    for (Qubit qubit = 0; qubit < queue_.qubit_count(); ++qubit) qubits += known_value(qubit) ? 0 : 1;
    std::vector<WireGate> gates = queue_.take_gates();
    if (!clusters_.empty()) {
        try {
            run(std::move(gates));
        } catch (const TooEntangled& cause) {
            refuse(cause, qubits);
        }
    } else {
        auto& remembered = context_->kept<Remembered>();
        if (remembered.gates != gates) {
            remembered = Remembered(*context_);
            const double before = std::exchange(fidelity_, 1);
            try {
                run(gates);
            } catch (const TooEntangled& cause) {
                remembered.refusal = cause;
            }
            remembered.gates = std::move(gates);
            remembered.clusters = std::move(clusters_);
            remembered.fidelity = std::exchange(fidelity_, before);
        }
        if (remembered.refusal) refuse(*remembered.refusal, qubits);
        clusters_ = remembered.clusters;
        fidelity_ *= remembered.fidelity;
        for (const auto& [key, cluster] : clusters_) {
            for (const Wire wire : cluster.chain.wires()) cluster_of_[wire] = key;
        }
    }
    double& lowest = context_->kept<LowestFidelity>().value;
    lowest = std::min(lowest, fidelity_);
    // If each thread had a state like this, they might not fit together.
    if (const std::size_t bytes = copy_bytes(); bytes > memory_limit() / 8 / context_->threads)
        context_->most_amplitudes = std::max(context_->most_amplitudes, bytes / sizeof(algebra::Complex));
}

void MpsState::refuse(const TooEntangled& cause, std::size_t qubits) const {
    // A panic's message is cut short if it is much longer than this and the state vector's together.
    throw NoRoom(Simulator::Mps, qubits, [cause](std::size_t all) {
        const std::string start = fmt::format(
            "a matrix product state of {} qubits needs a bond dimension of at least {}", all, cause.bond);
        if (cause.lacks_memory) return start + ", which does not fit in memory; set --max-bond lower";
        return start + "; set --max-bond lower to truncate it, or higher to go on";
    });
}

void MpsState::release(Wire wire) {
    const auto cluster = clusters_.find(std::exchange(cluster_of_[wire], kNoCluster));
    if (cluster->second.chain.size() == 0) clusters_.erase(cluster);
}

bool MpsState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    MpsState* state = &own(context);
    const Wire wire = state->queue_.wire_of(qubit);
    if (state->is_alone(wire)) {
        const Matrix held = state->queue_.take_held(wire);
        context.frames.flip(qubit, Pauli::X,
                            draw_values(qubit, {std::norm(held.m00), std::norm(held.m10)}, draw, context));
        return true;
    }

    state->flush();
    const Truncation limits = state->truncation();
    const std::uint32_t key = state->cluster_of_[wire];
    Cluster* cluster = &state->clusters_.at(key);
    const std::size_t site = cluster->chain.site_of(wire);
    if (const Matrix held = state->queue_.take_held(wire); held != kIdentity)
        cluster->chain.apply(held, site);
    if (!cluster->classes || !cluster->bring_to_front(site, limits, context)) {
        separate_lanes_at(qubit, context);
        state = &own(context);
        cluster = &state->clusters_.at(key);
        cluster->chain.move_centre(site, limits);
        lanes::Mask ones = draw_values(qubit, cluster->chain.weights(), draw, context);
        lanes::Mask zeros = context.lanes.without(context.lanes.active, ones);
        const std::uint32_t fewer = std::min(ones.count(), zeros.count());
        if (fewer == 0 || !cluster->start_sampling(site, fewer, limits, context)) {
            const bool value = fewer == 0 ? zeros.empty() : ones.count() == fewer;
            if (fewer > 0) context.host.set_aside(std::move(value ? zeros : ones));
            state = &own(context);
            state->clusters_.at(key).chain.collapse(value);
            // As after sampling, the wire is left in |0>. So the gates that follow are the same either way.
            if (value) context.frames.flip(qubit, Pauli::X, context.lanes.active);
            state->release(wire);
            return true;
        }
    }
    cluster->sample_first(qubit, draw, context);
    state->release(wire);
    return true;
}

std::optional<std::vector<lanes::Cell>> MpsState::expectations(std::span<const PauliString> paulis,
                                                               Context& context) {
    own(context).flush();
    for (const PauliString& string : paulis) {
        for (const auto& [qubit, pauli] : string) separate_lanes_at(qubit, context);
    }
    MpsState& state = own(context);

    // A value is the product of those of the string's parts on each chain.
    struct Parts {
        std::vector<SitePaulis> products;
        std::vector<std::size_t> strings;
    };
    std::map<std::uint32_t, Parts> by_cluster;
    std::vector<double> values(paulis.size(), 1);
    for (std::size_t i = 0; i < paulis.size(); ++i) {
        for (const auto& [qubit, pauli] : paulis[i]) {
            const Wire wire = state.queue_.wire_of(qubit);
            if (state.is_alone(wire)) {
                values[i] *= seen_before(state.queue_.held(wire), pauli).m00.real();
                continue;
            }
            const std::uint32_t key = state.cluster_of_[wire];
            auto& [products, strings] = by_cluster[key];
            if (strings.empty() || strings.back() != i) {
                strings.push_back(i);
                products.emplace_back();
            }
            products.back().emplace_back(state.clusters_.at(key).chain.site_of(wire), pauli);
        }
    }
    for (auto& [key, parts] : by_cluster) {
        Chain& chain = state.clusters_.at(key).chain;
        for (SitePaulis& each : parts.products) std::ranges::sort(each);
        const auto seen_as = [&](std::size_t site, Pauli pauli) {
            return seen_before(state.queue_.held(chain.wires()[site]), pauli);
        };
        const std::vector<double> found =
            mps::expectations(chain, parts.products, seen_as, state.truncation());
        for (std::size_t i = 0; i < found.size(); ++i) values[parts.strings[i]] *= found[i];
    }
    std::vector<lanes::Cell> cells;
    for (const double value : values) cells.push_back({from_real(value)});
    return cells;
}

/// Further qubits of the vector stand for whatever these are entangled with.
void MpsState::write(std::span<const Qubit> qubits, StateVector& vector) const {
    std::map<std::uint32_t, std::vector<Wire>> by_cluster;
    std::map<Wire, Qubit> qubit_of;
    for (const Qubit qubit : qubits) {
        const Wire wire = queue_.wire_of(qubit);
        qubit_of[wire] = qubit;
        if (!is_alone(wire)) by_cluster[cluster_of_[wire]].push_back(wire);
    }
    Purification all{{}, algebra::Matrix::identity(1)};
    for (const auto& [key, wires] : by_cluster) {
        const std::optional<Purification> next =
            purify(clusters_.at(key).chain, wires, kMostShownEntries / all.amplitudes.size(), truncation());
        if (!next)
            fail(Code::LimitExceeded, "the state of {} entangled qubits is too large to output",
                 qubits.size());
        all = combine(all, *next);
    }

    std::vector<Qubit> listed;
    for (const Wire wire : all.wires) listed.push_back(qubit_of[wire]);
    for (Qubit further = vector.qubit_count(); std::size_t{1} << listed.size() < all.amplitudes.size();
         ++further)
        listed.push_back(further);
    vector.assign(listed, {all.amplitudes.data(), all.amplitudes.size()});
    for (const auto& [wire, qubit] : qubit_of) {
        if (queue_.held(wire) != kIdentity) vector.apply(queue_.held(wire), qubit);
    }
}

void MpsState::write(StateVector& vector, Context& context) const {
    std::vector<Qubit> all(context.qubit_count);
    std::iota(all.begin(), all.end(), 0);
    MpsState& state = own(context);
    state.flush();
    state.write(all, vector);
}

void MpsState::inspect(std::span<const Qubit> qubits, const PauliString& frame, const Inspector& look,
                       Context& context) {
    MpsState& state = own(context);
    state.flush();
    StateVector vector = new_vector(context);
    state.write(qubits, vector);
    show(vector, frame, look);
}

}  // namespace hugrun::quantum::mps
