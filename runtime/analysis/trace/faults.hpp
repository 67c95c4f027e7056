#pragma once

#include <unordered_map>

#include "hugrun/runtime/trace.hpp"
#include "runtime/quantum/processor.hpp"

// Sees and chooses the faults of a group of one shot. Any Kraus operator but a channel's first counts as a
// fault, and is named `K` and its index.
namespace hugrun::analysis {

/// Is told of each fault that strikes, as an event.
class FaultWatcher : quantum::FaultObserver {
  protected:
    explicit FaultWatcher(quantum::Processor& processor);
    ~FaultWatcher() = default;

    /// `preceded` is the gate that the fault comes before, if it does.
    virtual void note_fault(TraceEvent fault, const quantum::Gate* preceded) = 0;

  private:
    void struck(const quantum::Site& site, std::span<const quantum::Strike> strikes) override;
};

/// Makes exactly the listed faults strike.
class ListedFaults final : quantum::FaultScript {
  public:
    explicit ListedFaults(std::span<const FaultAtSite> faults);

    /// This must outlive the processor's runs.
    void attach_to(quantum::Processor& processor);

  private:
    std::span<const quantum::Strike> strikes(const quantum::Site& site) override;
    std::optional<bool> outcome(Word position) override;

    std::unordered_map<Word, std::string> names_;
    quantum::Strike strike_ = {};
    /// The position of the next outcome that picks a Kraus operator, and the value that it must have.
    std::optional<std::pair<Word, bool>> kraus_outcome_;
};

}  // namespace hugrun::analysis
