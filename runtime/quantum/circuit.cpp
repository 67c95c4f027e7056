#include "runtime/quantum/circuit.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::quantum {

void Circuit::clear() {
    state.clear();
    scope_ = {};
    controls_.clear();
    daggers_.clear();
    recorded_.clear();
    saved_.clear();
}

void Circuit::submit(Recorded gate) {
    constexpr std::size_t kMostRecorded = 20'000'000;
    if (!is_recording()) return state.apply(gate.matrix, gate.target, gate.controls);
    if (recorded_.size() == kMostRecorded)
        fail(Code::OutOfMemory, "a dagger covers more than {} gates", kMostRecorded);
    recorded_.push_back(std::move(gate));
}

void Circuit::apply_modified(const Matrix& matrix, Qubit target, std::span<const Qubit> controls) {
    Recorded gate{matrix, target, {controls.begin(), controls.end()}};
    gate.controls.insert(gate.controls.end(), this->controls().begin(), this->controls().end());
    submit(std::move(gate));
}

void Circuit::apply_phase(std::complex<double> factor) {
    if (is_controlled())
        submit({{1, 0, 0, factor}, controls().back(), {controls().begin(), controls().end() - 1}});
}

void Circuit::begin_control(std::span<const Qubit> qubits) {
    save();
    controls_.insert(controls_.end(), qubits.begin(), qubits.end());
}

void Circuit::begin_dagger() {
    save();
    daggers_.push_back(recorded_.size());
}

void Circuit::begin_exemption(bool from_daggers) {
    save();
    scope_ = {controls_.size(), from_daggers ? daggers_.size() : scope_.daggers};
}

void Circuit::end() {
    const Saved saved = saved_.back();
    saved_.pop_back();
    scope_ = saved.scope;
    controls_.resize(saved.controls);
    if (daggers_.size() == saved.daggers) return;

    const std::span gates = std::span(recorded_).subspan(daggers_.back());
    daggers_.pop_back();
    std::ranges::reverse(gates);
    for (Recorded& gate : gates) {
        const auto [m00, m01, m10, m11] = gate.matrix;
        gate.matrix = {std::conj(m00), std::conj(m10), std::conj(m01), std::conj(m11)};
        if (!is_recording()) state.apply(gate.matrix, gate.target, gate.controls);
    }
    if (!is_recording()) recorded_.resize(recorded_.size() - gates.size());
}

}  // namespace hugrun::quantum
