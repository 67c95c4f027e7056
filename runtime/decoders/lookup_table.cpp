#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/decoders/decoder.hpp"

namespace hugrun::decoders {
namespace {

constexpr double kMostBytes = 0x1p32;

class LookupTable : public Decoder {
  public:
    /// A best set of faults less its last is the best for its own syndrome, so each entry extends an earlier
    /// one, and taking them in order keeps the earliest faults first.
    LookupTable(Problem problem, std::size_t depth)
        : problem_(std::move(problem)), syndromes_(problem_.detectors()) {
        BitMatrix syndrome(1, problem_.detectors());
        syndromes_.add(syndrome[0]);
        entries_.push_back({0, 0});
        for (std::size_t first = 0; depth-- > 0;) {
            for (const std::size_t end = entries_.size(); first < end; ++first) {
                std::ranges::copy(syndromes_.rows()[first], syndrome[0].begin());
                for (Index fault = first == 0 ? 0 : entries_[first].last_fault + 1; fault < problem_.faults();
                     ++fault) {
                    problem_.detectors_of.add_rows_to(syndrome[0], {&fault, 1});
                    if (syndromes_.add(syndrome[0]) == entries_.size())
                        entries_.push_back({static_cast<Index>(first), fault});
                    problem_.detectors_of.add_rows_to(syndrome[0], {&fault, 1});
                }
            }
        }
    }

    Worker start(const StopFlag& /*stop*/) const override {
        return [this](const BitMatrix& syndromes) {
            Verdicts verdicts(syndromes.rows(), problem_);
            for (std::size_t i = 0; i < syndromes.rows(); ++i) {
                Index entry = syndromes_.find(syndromes[i]);
                if (entry == RowSet::kNone) continue;
                verdicts.converged[i] = 1;
                for (; entry != 0; entry = entries_[entry].rest)
                    verdicts.faults[i].push_back(entries_[entry].last_fault);
                std::ranges::reverse(verdicts.faults[i]);
            }
            verdicts.flip_observables(problem_);
            return verdicts;
        };
    }

  private:
    struct Entry {
        Index rest;
        Index last_fault;
    };

    Problem problem_;
    RowSet syndromes_;
    std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<Decoder> lookup_table(Problem problem, std::size_t depth) {
    depth = std::min(depth, problem.faults());
    double sets = 1;
    double of_this_size = 1;
    for (std::size_t k = 0; k < depth && sets < kMostBytes; ++k)
        sets += of_this_size *= static_cast<double>(problem.faults() - k) / static_cast<double>(k + 1);
    const auto syndromes = static_cast<double>(Word{1} << std::min<std::size_t>(problem.detectors(), 62));
    const double entries = std::min(sets, syndromes);
    const double bytes = entries * (static_cast<double>(problem.detectors()) / 8 + 32);
    if (bytes > kMostBytes || std::min(sets, entries * static_cast<double>(problem.faults())) > 0x1p30) {
        fail(Code::LimitExceeded,
             "a table of up to {} of {} would pass the limit of 4 GiB or 2^30 trials; lower "
             "lut_error_depth, or use nv-qldpc-decoder",
             depth, counted(problem.faults(), "fault"));
    }
    return std::make_unique<LookupTable>(std::move(problem), depth);
}

}  // namespace hugrun::decoders
