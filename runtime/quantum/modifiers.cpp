#include "runtime/quantum/modifiers.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::quantum {

void Modifiers::submit(Request request) {
    constexpr std::size_t kMostRecorded = 20'000'000;
    request.controls.assign(controls().begin(), controls().end());
    if (!is_recording()) {
        due.insert(due.begin(), std::move(request));
        return;
    }
    if (recorded_.size() == kMostRecorded)
        fail(Code::OutOfMemory, "a dagger covers more than {} gates", kMostRecorded);
    recorded_.push_back(std::move(request));
}

void Modifiers::begin_control(std::span<const Qubit> qubits) {
    save();
    controls_.insert(controls_.end(), qubits.begin(), qubits.end());
}

void Modifiers::begin_dagger() {
    save();
    daggers_.push_back(recorded_.size());
}

void Modifiers::begin_exemption(bool from_daggers) {
    save();
    scope_ = {controls_.size(), from_daggers ? daggers_.size() : scope_.daggers};
}

void Modifiers::end() {
    const Saved saved = saved_.back();
    saved_.pop_back();
    scope_ = saved.scope;
    controls_.resize(saved.controls);
    if (daggers_.size() == saved.daggers) return;

    const std::span gates = std::span(recorded_).subspan(daggers_.back());
    daggers_.pop_back();
    for (Request& request : gates) {
        request.operation = inverse(request.operation);
        request.is_inverted = !request.is_inverted;
    }
    if (is_recording()) {
        std::ranges::reverse(gates);
        return;
    }
    due.assign(std::move_iterator(gates.begin()), std::move_iterator(gates.end()));
    recorded_.resize(recorded_.size() - gates.size());
}

}  // namespace hugrun::quantum
