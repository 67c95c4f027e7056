#pragma once

#include <map>

#include "runtime/analysis/words.hpp"
#include "runtime/decoders/session.hpp"

namespace hugrun::analysis {

/// The shots that make a call, as the tracer has them.
struct Callers {
    Bit guard;
    /// Whether all other shots have ended, so that nothing of theirs needs to be kept.
    bool are_alone;

    Bit sharing_guard() const { return are_alone ? kTrue : guard; }
};

/// One decoder of a `cudaq-qec` context, for bits that are symbols. The real decoder sees each syndrome that
/// can occur. Raw measurements may be random in any number, since they only matter through the detectors.
///
/// Methods throw `Error` for a call that the module would refuse.
class SymbolicDecoder {
  public:
    /// All three must outlive this.
    SymbolicDecoder(const decoders::ConfiguredDecoder& configured, Bits& bits, const StopFlag& stop)
        : configured_(configured), bits_(bits), stop_(stop), buffer_(configured.bits_of.columns) {}

    void enqueue(std::span<const Bit> enqueued, Callers callers);
    Words::Digits get_corrections(std::size_t size, bool resets, Callers callers);
    void reset(Callers callers);

  private:
    void decode(Bit guard, Bit sharing_guard);

    const decoders::ConfiguredDecoder& configured_;
    Bits& bits_;
    const StopFlag& stop_;
    decoders::Worker worker_;
    std::vector<Bit> buffer_;
    /// The shots that have each number of bits in the buffer.
    std::map<std::size_t, Bit> filled_ = {{0, kTrue}};
    Words::Digits corrections_ = {};
};

}  // namespace hugrun::analysis
