#include "tests/runtime/states/trial.hpp"

#include "runtime/lanes/kernels.hpp"
#include "runtime/states/vector/mixture.hpp"

namespace hugrun::test {
namespace {

using quantum::Pauli;
using quantum::Qubit;

void apply_pauli(DenseState& state, Qubit qubit, Pauli pauli) {
    static const Dense matrices[] = {identity(2), textbook("X", 0, 0), textbook("Z", 0, 0),
                                     textbook("Y", 0, 0)};
    state.apply(matrices[static_cast<unsigned>(pauli)], {&qubit, 1});
}

/// Returns the density matrix of some qubits, of which the first is the most significant bit.
Dense density_matrix(const DenseState& state, std::span<const Qubit> qubits) {
    std::vector<std::size_t> places = {0};
    for (std::size_t k = qubits.size(); k-- > 0;) {
        for (const std::size_t place : std::vector(places)) places.push_back(place | 1U << qubits[k]);
    }
    return tabulate(places.size(), [&](std::size_t row, std::size_t column) {
        Complex sum = 0;
        for (std::size_t rest = 0; rest < state.amplitudes.size(); ++rest) {
            if ((rest & places.back()) == 0)
                sum +=
                    state.amplitudes[rest | places[row]] * std::conj(state.amplitudes[rest | places[column]]);
        }
        return sum;
    });
}

}  // namespace

Trial::Trial(Simulator simulator, unsigned qubits, std::uint32_t shots, std::uint64_t seed)
    : random(seed),
      options_{.simulator = simulator},
      lanes_(pool_),
      processor_(options_, seed, lanes_, active_, *this),
      draws_(lanes_, seed),
      expected_(shots, DenseState(qubits)) {
    lanes_.start(seed % 100, shots);
    lanes_.is_alone = false;
    processor_.start();
    for (unsigned i = 0; i < qubits; ++i) processor_.allocate(0);
    sides_.push_back({lanes_.active, std::move(active_)});
}

void Trial::set_aside(lanes::Mask leaving) {
    lanes_.active = lanes_.without(lanes_.active, leaving);
    sides_.push_back({std::move(leaving), active_});
}

void Trial::for_each_side(const std::function<void()>& work) {
    // NOLINTNEXTLINE(modernize-loop-convert): the work adds sides.
    for (std::size_t i = 0; i < sides_.size(); ++i) {
        lanes_.active = sides_[i].lanes;
        active_ = std::move(sides_[i].quantum);
        work();
        sides_[i] = {lanes_.active, std::move(active_)};
    }
}

void Trial::apply(const quantum::Operation& operation, const Qubits& controls) {
    const auto& [gate, qubits, angles] = operation;
    Dense matrix = textbook(gate->name, angles[0], angles[1]);
    // Under a control, the phase that `textbook` leaves out would show.
    if (!controls.empty() && gate->qubits == 1) {
        const auto [a, b, c, d] = gate->matrix(angles.data());
        matrix = {{a, b}, {c, d}};
    }
    Qubits all = controls;
    all.insert(all.end(), qubits.begin(), qubits.begin() + gate->qubits);
    while (matrix.size() < 1U << all.size()) matrix = controlled(matrix);
    for (Side& side : sides_) side.quantum.modifiers.begin_control(controls);
    for_each_side([&] {
        processor_.apply(operation, 0);
        active_.modifiers.end();
        lanes_.active.for_each_lane([&](lanes::Lane lane) { expected_[lane].apply(matrix, all); });
    });
}

void Trial::strike(Qubit qubit, double probability) {
    for_each_side([&] {
        lanes_.active.for_each_lane([&](lanes::Lane lane) {
            if (!std::bernoulli_distribution(probability)(random)) return;
            const auto pauli = static_cast<Pauli>(1 + random() % 3);
            processor_.inject(qubit, pauli, lanes_.only(lane));
            apply_pauli(expected_[lane], qubit, pauli);
        });
    });
}

void Trial::measure(Qubit qubit) {
    position_ += 1000;
    for_each_side([&] {
        const lanes::Cell outcomes = processor_.measure(qubit, quantum::Readout::MeasureReset, position_);
        lanes_.active.for_each_lane([&](lanes::Lane lane) {
            DenseState& state = expected_[lane];
            const bool is_one =
                !draws_.below(position_, state.chance_of_one(qubit), lanes_.only(lane)).empty();
            if (outcomes.at(lane) != (is_one ? 1 : 0)) FAIL("lane " << lane << " has the wrong outcome");
            state.measure(qubit, is_one ? 0 : 2);
            if (is_one) apply_pauli(state, qubit, Pauli::X);
        });
    });
}

void Trial::for_some_shots(const std::function<void()>& body) {
    const lanes::Block chosen = lanes_.new_bits();
    const bool are_few = random() % 2 == 0;
    for (Word& word : std::span(chosen.data(), lanes_.words())) {
        word = random();
        if (are_few) word &= random();
    }
    std::vector<Side> others;
    for (const Side& side : std::exchange(sides_, {})) {
        const lanes::Mask inside = lanes_.where(side.lanes, {chosen.data()});
        const lanes::Mask outside = lanes_.without(side.lanes, inside);
        if (!inside.empty()) sides_.push_back({inside, side.quantum});
        if (!outside.empty()) others.push_back({outside, side.quantum});
    }
    body();
    sides_.insert(sides_.end(), others.begin(), others.end());
    others.clear();
    merge_sides();
}

void Trial::merge_sides() {
    for (std::size_t i = 0; i < sides_.size(); ++i) {
        lanes_.active = sides_[i].lanes;
        active_ = std::move(sides_[i].quantum);
        for (std::size_t j = sides_.size(); --j > i;) {
            if (!processor_.absorb(sides_[j].quantum, sides_[j].lanes)) continue;
            lanes_.active = lanes_.joined(lanes_.active, sides_[j].lanes);
            sides_.erase(sides_.begin() + static_cast<std::ptrdiff_t>(j));
        }
        sides_[i] = {lanes_.active, std::move(active_)};
    }
}

void Trial::check_expectation(const quantum::PauliString& paulis) {
    double worst = 0;
    for_each_side([&] {
        const lanes::Cell values = processor_.expectation({{1, paulis}});
        lanes_.active.for_each_lane([&](lanes::Lane lane) {
            DenseState moved = expected_[lane];
            for (const auto& [qubit, pauli] : paulis) apply_pauli(moved, qubit, pauli);
            Complex sum = 0;
            for (std::size_t i = 0; i < moved.amplitudes.size(); ++i)
                sum += std::conj(expected_[lane].amplitudes[i]) * moved.amplitudes[i];
            worst = std::max(worst, std::abs(sum - as_real(values.at(lane))));
        });
    });
    REQUIRE(worst < 1e-9);
}

void Trial::check_state(const Qubits& qubits) {
    double worst = 0;
    for_each_side([&] {
        processor_.inspect(qubits, [&](const quantum::StateVector& vector) {
            const std::vector<quantum::Component> found = quantum::mixture(vector, qubits);
            lanes_.active.for_each_lane([&](lanes::Lane lane) {
                const Dense wanted = density_matrix(expected_[lane], qubits);
                for (std::size_t i = 0; i < wanted.size() * wanted.size(); ++i) {
                    const std::size_t row = i / wanted.size();
                    const std::size_t column = i % wanted.size();
                    Complex entry = 0;
                    for (const auto& [weight, amplitudes] : found)
                        entry += weight * amplitudes[row] * std::conj(amplitudes[column]);
                    worst = std::max(worst, std::abs(entry - wanted[row][column]));
                }
            });
        });
    });
    REQUIRE(worst < 1e-7);
}

}  // namespace hugrun::test
