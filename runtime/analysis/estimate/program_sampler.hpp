#pragma once

#include <memory>

#include "hugrun/runtime/estimate.hpp"
#include "runtime/analysis/estimate/trial.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::estimation {

/// Runs trials as shots of a program, in groups and on several threads.
class ProgramSampler final : public ListingSampler {
  public:
    /// `run` must have a seed and a stop flag, and all three arguments must outlive this. Unless
    /// `draws_faults`, not even the program's own channels strike. Throws `Error` for tags and arguments that
    /// do not suit the program.
    ProgramSampler(const bytecode::Executable& executable, const RunOptions& run,
                   const EstimateOptions& options, bool draws_faults);
    ~ProgramSampler() override;

    /// The trials must have consecutive shots. Throws `Error` if one panics, or has no output to judge it by.
    void run(std::span<Trial> trials) override;
    void replay(std::span<Trial> trials) override;
    std::vector<SeenSite> seen_sites() const override;
    double rarest_fault() const override;
    bool may_fail_without_faults() const override;

  private:
    class Worker;

    Worker& worker(std::size_t index);
    std::size_t widest_group() const;

    const RunOptions& run_;
    const EstimateOptions& options_;
    bool draws_faults_;
    bool has_unsampled_noise_;
    /// A group that passes more sites than this is taken not to end. The very first shot has no limit.
    std::uint64_t site_limit_ = UINT64_MAX;
    /// So is a single shot that reports its progress more often than this, which it does every thousand
    /// jumps. The very first shot has this limit, and sets that of the others.
    std::uint64_t report_limit_ = 1'000'000;
    vm::Environment environment_;
    /// These say for each output site whether it makes a shot fail, and whether it discards one.
    std::vector<bool> is_failure_;
    std::vector<bool> is_discard_;
    /// There is one for each thread, which is made on first use.
    std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hugrun::estimation
