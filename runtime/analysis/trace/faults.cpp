#include "runtime/analysis/trace/faults.hpp"

#include "extension/fail.hpp"
#include "extension/spelling.hpp"
#include "runtime/analysis/event_names.hpp"
#include "runtime/quantum/kraus_hooks.hpp"

namespace hugrun::analysis {
namespace {

using Source = quantum::Site::Source;

std::string cause_of(const quantum::Site& site) {
    switch (site.source) {
        case Source::BeforeGate: return fmt::format("before {}", site.gate->name);
        case Source::AfterGate: return fmt::format("after {}", site.gate->name);
        case Source::Reset: return "after reset";
        case Source::Measurement: return "in measurement";
        case Source::Program: return "from the program's channel";
        case Source::BeforeMeasurement: return "before measurement";
        case Source::Idle: return "while waiting";
        case Source::Crosstalk: return "from crosstalk";
    }
    return {};
}

}  // namespace

FaultWatcher::FaultWatcher(quantum::Processor& processor) {
    processor.faults().observer = this;
    processor.context().kept<quantum::KrausHooks>().acted =
        [this](Word site, std::span<const quantum::Qubit> qubits, unsigned index) {
            if (index == 0) return;
            note_fault({.kind = TraceEvent::Kind::Fault,
                        .name = fmt::format("K{}", index),
                        .qubits = {qubits.begin(), qubits.end()},
                        .detail = "from a Kraus channel",
                        .site = site},
                       nullptr);
        };
}

void FaultWatcher::struck(const quantum::Site& site, std::span<const quantum::Strike> strikes) {
    for (const quantum::Strike& strike : strikes) {
        note_fault({.kind = TraceEvent::Kind::Fault,
                    .name = name_of(site, strike.fault),
                    .qubits = {site.qubits.begin(), site.qubits.begin() + (site.is_pair() ? 2 : 1)},
                    .detail = cause_of(site),
                    .site = site.position},
                   site.comes_before() ? site.gate : nullptr);
    }
}

ListedFaults::ListedFaults(std::span<const FaultAtSite> faults) {
    for (const FaultAtSite& fault : faults) names_[fault.site] = fault.name;
}

void ListedFaults::attach_to(quantum::Processor& processor) {
    processor.faults().script = this;
    processor.context().kept<quantum::KrausHooks>().before_outcome = [this](Word site, unsigned bit,
                                                                            Word position) {
        const auto listed = names_.find(site);
        const bool is_listed = listed != names_.end() && listed->second.starts_with('K');
        const std::uint64_t index = is_listed ? read_whole_number(listed->second.substr(1)).value_or(0) : 0;
        kraus_outcome_ = {position, (index >> bit & 1) != 0};
    };
}

std::span<const quantum::Strike> ListedFaults::strikes(const quantum::Site& site) {
    const auto listed = names_.find(site.position);
    if (listed == names_.end()) return {};
    for (const quantum::Channel::Term& term : site.channel.terms()) {
        if (name_of(site, term.fault) != listed->second) continue;
        strike_ = {0, term.fault};
        return {&strike_, 1};
    }
    return {};
}

std::optional<bool> ListedFaults::outcome(Word position) {
    const bool picks_operator = kraus_outcome_ && kraus_outcome_->first == position;
    return picks_operator ? std::optional(kraus_outcome_->second) : std::nullopt;
}

}  // namespace hugrun::analysis
