#include "runtime/analysis/estimate/program_sampler.hpp"

#include <omp.h>

#include <algorithm>
#include <unordered_map>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/analysis/estimate/fault_placer.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/base/threads.hpp"
#include "runtime/bytecode/argument_rows.hpp"
#include "runtime/noise/model.hpp"
#include "runtime/vm/group_runner.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun::estimation {
namespace {

/// Wider groups gain little, since their trials no longer fit in the cache.
constexpr std::uint32_t kWidestGroup = 4096;

/// Returns the bits of those among 64 lanes whose value is not zero. Only the given lanes are looked at.
Word nonzero_lanes(const lanes::Cell& cell, std::uint32_t index, Word among) {
    if (cell.is_uniform()) return cell.word != 0 ? among : 0;
    if (cell.is_binary()) {
        const Word bits = cell.column.data()[index];
        return among & ((cell.column->values[0] != 0 ? ~bits : 0) | (cell.column->values[1] != 0 ? bits : 0));
    }
    Word found = 0;
    for (; among != 0; among &= among - 1)
        found |= cell.at(64 * index + std::countr_zero(among)) != 0 ? among & -among : 0;
    return found;
}

/// The two parts of a channel. Either may be empty.
struct ChannelParts {
    quantum::Channel faults;
    quantum::Channel coin;
};

/// Takes the rare terms out of a channel that strikes so often that it is a coin.
ChannelParts split_coin(const quantum::Channel& channel) {
    using Term = quantum::Channel::Term;
    std::vector<Term> terms(channel.terms().begin(), channel.terms().end());
    std::ranges::stable_sort(terms, {}, &Term::probability);
    auto common = terms.begin();
    for (double sum = 0; common != terms.end() && common->probability < kLeastCoinTerm; ++common) {
        sum += common->probability;
        if (sum >= kLeastCoinProbability) break;
    }
    return {{channel.qubits(), {terms.begin(), common}}, {channel.qubits(), {common, terms.end()}}};
}

/// A position has several entries if the faults that may strike there depend on the path.
using SeenSites = std::unordered_map<Word, std::vector<SeenSite>>;

SeenSite& entry_for(SeenSites& sites, Word position, const quantum::Channel& channel) {
    constexpr auto kFault = &quantum::Channel::Term::fault;
    std::vector<SeenSite>& entries = sites[position];
    for (SeenSite& entry : entries) {
        if (entry.channel == channel ||
            std::ranges::equal(entry.channel.terms(), channel.terms(), {}, kFault, kFault))
            return entry;
    }
    return entries.emplace_back(SeenSite{position, channel, {}});
}

/// Notes that a shot has reached the site. Returns false if it is too late to be among the first.
bool add_shot(SeenSite& site, std::uint64_t shot, const quantum::Channel& channel) {
    if (site.shots.size() == SeenSite::kMostShots && shot > site.shots.back()) return false;
    const auto place = std::ranges::lower_bound(site.shots, shot);
    if (place != site.shots.end() && *place == shot) return true;
    if (place == site.shots.begin()) site.channel = channel;
    site.shots.insert(place, shot);
    if (site.shots.size() > SeenSite::kMostShots) site.shots.pop_back();
    return true;
}

}  // namespace

/// Runs groups on one thread, and is their fault script.
class ProgramSampler::Worker final : quantum::FaultScript, vm::Observer {
  public:
    explicit Worker(const ProgramSampler& sampler)
        : runner(sampler.environment_, pool), sampler_(sampler), results_(sampler.environment_.executable) {
        runner.processor().faults().script = this;
        runner.interpreter().set_observer(*this);
        // A loop with no noise in it has no sites to run out of. A wide group reports by the clock, but it is
        // only narrowed, so the result does not depend on that.
        runner.report_finished = [this](lanes::Lane /*finished*/) {
            if (++reports_ > (running_.size() == 1 ? sampler_.report_limit_ : 5000 + 100 * most_reports))
                fail(Code::LimitExceeded, "it does not seem to end");
        };
    }

    /// Runs the trials in one group or, if that cannot be done, in narrower ones.
    void run(std::span<Trial> trials, bool are_copies = false) {
        is_replaying_ = are_copies;
        using enum vm::Outcome::Kind;
        const modules::CallLog& calls = runner.interpreter().group().calls;
        // This shot seems to have panicked, so it runs alone to say why.
        const Trial* suspect = nullptr;
        for (std::size_t width = widest_; !trials.empty();) {
            const std::uint64_t first = trials[0].result.shot;
            if (trials.data() == suspect) width = 1;
            const auto size = static_cast<std::uint32_t>(
                std::min(width, calls.has_pending() ? calls.pending_end() - first : trials.size()));
            running_ = trials.first(size);
            const vm::Outcome outcome =
                runner.run({.first_shot = first,
                            .size = size,
                            .are_copies = are_copies && size > 1,
                            .records_calls = !are_copies && runner.executable().has_side_effects},
                           results_);
            if (sampler_.environment_.interrupt) throw Stopped();
            if (outcome.kind == Panicked) {
                suspect = &trials[outcome.lane];
                width = std::clamp<std::size_t>(outcome.lane, 1, size - 1);
            } else if (outcome.kind != Finished) {
                width = widest_ = std::clamp<std::size_t>(outcome.most_lanes, 1, size / 2);
            } else {
                placer_.finish();
                most_sites = std::max(most_sites, sites_);
                most_reports = std::max(most_reports, reports_);
                judge(trials.first(size));
                trials = trials.subspan(size);
                width = std::min(2 * width, widest_);
            }
        }
    }

    lanes::Pool pool;
    vm::GroupRunner runner;
    double rarest_fault = 1;
    /// No group that has finished has passed more sites than this.
    std::uint64_t most_sites = 0;
    /// Nor has any reported its progress more often than this.
    std::uint64_t most_reports = 0;
    SeenSites seen;

  private:
    /// The runner itself may start a group again, on another simulator.
    void start_group() override {
        placer_.start(running_, sampler_.environment_.seed);
        sites_ = reports_ = 0;
        has_fault_.assign((running_.size() + 63) / 64, 0);
    }

    void note_site(Word position, const quantum::Channel& faults) {
        const lanes::Mask& active = runner.lanes().active;
        SeenSite* entry = nullptr;
        for (std::uint32_t i = active.begin; i < active.end; ++i) {
            for (Word left = active.word(i) & ~has_fault_[i]; left != 0; left &= left - 1) {
                if (entry == nullptr) entry = &entry_for(seen, position, faults);
                if (!add_shot(*entry, running_[64 * i + std::countr_zero(left)].result.shot, faults)) return;
            }
        }
    }

    std::span<const quantum::Strike> strikes(const quantum::Site& site) override {
        strikes_.clear();
        if (!sampler_.draws_faults_) return strikes_;
        // Faults that no ordinary run would meet may keep a loop from ending.
        if (++sites_ > sampler_.site_limit_) fail(Code::LimitExceeded, "it does not seem to end");
        const bool has_coin = site.channel.probability() >= kLeastCoinProbability;
        if (has_coin && site.channel != split_channel_) {
            split_channel_ = site.channel;
            parts_ = split_coin(site.channel);
        }
        const quantum::Channel& faults = has_coin ? parts_.faults : site.channel;
        const double fault_probability = faults ? faults.probability() : 0;
        const double coin_probability =
            has_coin && parts_.coin ? parts_.coin.probability() / (1 - fault_probability) : 0;
        if (faults) {
            if (!is_replaying_) note_site(site.position, faults);
            rarest_fault = std::min(
                rarest_fault,
                std::ranges::min(faults.terms(), {}, &quantum::Channel::Term::probability).probability);
        }
        for (const FaultPlacer::Hit& hit :
             placer_.at_site(site.position, fault_probability, coin_probability, runner.lanes().active)) {
            quantum::Fault fault = (hit.is_coin ? parts_.coin : faults).pick(hit.choice);
            if (!hit.is_coin) has_fault_[hit.lane / 64] |= Word{1} << hit.lane % 64;
            if (Trial& trial = running_[hit.lane];
                !hit.is_coin && trial.forced && trial.fixed[0].position == site.position) {
                const std::span terms = faults.terms();
                const auto term = std::ranges::find(terms, *trial.forced, &quantum::Channel::Term::fault);
                if (term == terms.end()) continue;
                fault = term->fault;
                trial.result.forced_probability = term->probability;
            }
            hit.fault->effect = {fault, site.source, site.is_pair()};
            strikes_.push_back({hit.lane, fault});
        }
        return strikes_;
    }

    void judge(std::span<Trial> trials) {
        if (results_.panicked()) {
            Shot panic = results_.endings.back();
            panic.index = trials[0].result.shot;
            fail(Code::OpFailed, "with {}, {}", counted(trials[0].result.faults.size(), "fault"),
                 describe_panic(panic));
        }
        struct Bits {
            Word has_output, has_failed, is_discarded;
        };
        std::vector<Bits> all_bits((trials.size() + 63) / 64);
        for (const vm::Results::Record& record : results_.records) {
            for (std::uint32_t i = record.lanes.begin; i < record.lanes.end; ++i) {
                Word nonzero = 0;
                for (const lanes::Cell& cell : results_.values(record))
                    nonzero |= nonzero_lanes(cell, i, record.lanes.word(i));
                if (sampler_.is_discard_[record.site]) all_bits[i].is_discarded |= nonzero;
                if (!sampler_.is_failure_[record.site]) continue;
                all_bits[i].has_output |= record.lanes.word(i);
                all_bits[i].has_failed |= nonzero;
            }
        }
        for (lanes::Lane lane = 0; lane < trials.size(); ++lane) {
            const Bits& bits = all_bits[lane / 64];
            const Word bit = Word{1} << lane % 64;
            TrialResult& result = trials[lane].result;
            if ((bits.is_discarded & bit) != 0 ||
                results_.endings[results_.ending.at(lane)].ending == Ending::Exited) {
                result.verdict = Verdict::Discarded;
            } else if ((bits.has_output & bit) != 0) {
                result.verdict = (bits.has_failed & bit) != 0 ? Verdict::Failed : Verdict::Passed;
            } else {
                fail(Code::InvalidOption, "a shot with {} is not discarded, but has no output tagged {}",
                     counted(result.faults.size(), "fault"),
                     printable(separated_by(" or ", sampler_.options_.tags)));
            }
        }
    }

    const ProgramSampler& sampler_;
    vm::Results results_;
    std::span<Trial> running_;
    FaultPlacer placer_;
    std::vector<quantum::Strike> strikes_;
    std::size_t widest_ = lanes::Lanes::kMost;
    /// These count the sites of the running group, and its reports of progress.
    std::uint64_t sites_ = 0;
    std::uint64_t reports_ = 0;
    bool is_replaying_ = false;
    /// This has a bit for each lane that has had a fault.
    std::vector<Word> has_fault_;
    /// These are the latest channel that had a coin, and its parts.
    quantum::Channel split_channel_;
    ChannelParts parts_;
};

ProgramSampler::ProgramSampler(const bytecode::Executable& executable, const RunOptions& run,
                               const EstimateOptions& options, bool draws_faults)
    : run_(run),
      options_(options),
      draws_faults_(draws_faults),
      has_unsampled_noise_(quantum::make_noise_model(run.simulation)->has_unsampled_noise),
      environment_{executable, run.simulation,
                   *run.seed,  bytecode::parse_argument_rows(executable.parameters, run),
                   {},         *run.stop},
      is_failure_(bytecode::sites_tagged(executable, options.tags)),
      is_discard_(bytecode::sites_tagged(executable, options.discards)),
      workers_(usable_threads(run.threads)) {
    for (std::size_t site = 0; const bytecode::OutputSite& output : executable.outputs) {
        if (is_failure_[site] && is_discard_[site])
            fail(Code::InvalidOption, "the tag {} cannot both make a shot fail and discard it",
                 printable(output.tag));
        environment_.is_kept.push_back(is_failure_[site] || is_discard_[site]);
        if (environment_.is_kept[site++] && output.kind == Column::Kind::Other)
            fail(Code::InvalidOption, "the output {} is neither bools nor numbers", printable(output.tag));
    }
}

ProgramSampler::~ProgramSampler() = default;

ProgramSampler::Worker& ProgramSampler::worker(std::size_t index) {
    if (!workers_[index]) workers_[index] = std::make_unique<Worker>(*this);
    return *workers_[index];
}

std::size_t ProgramSampler::widest_group() const {
    return std::min(run_.group_size != 0 ? run_.group_size : kWidestGroup,
                    environment_.executable.most_lanes);
}

void ProgramSampler::run(std::span<Trial> trials) {
    const auto all_threads = static_cast<unsigned>(workers_.size());
    if (!workers_[0]) {
        // The first shot shows whether the state is so large that the threads should share one.
        worker(0).runner.share_machine(1, all_threads);
        worker(0).run(trials.first(1));
        trials = trials.subspan(1);
        report_limit_ = 100'000 + 100 * worker(0).most_reports;
    }
    // The limit is the same for all the workers, including those that have not run a group yet.
    std::uint64_t most_sites = 0;
    for (const std::unique_ptr<Worker>& each : workers_)
        most_sites = std::max(most_sites, each ? each->most_sites : 0);
    site_limit_ = 1'000'000 + 100 * most_sites;

    const unsigned threads = worker(0).runner.has_large_state() ? 1 : all_threads;
    const std::size_t width = std::min(widest_group(), (trials.size() / threads / 64 + 1) * 64);
    const std::size_t groups = (trials.size() + width - 1) / width;

    // Groups are taken in order, so the first failure is the same on any number of threads.
    std::vector<std::exception_ptr> failures(groups);
    std::atomic<std::size_t> next_group = 0;
    const auto work = [&](std::size_t thread) {
        for (std::size_t group = next_group++; group < groups; group = next_group++) {
            try {
                worker(thread).runner.share_machine(threads, threads == 1 ? all_threads : 1);
                worker(thread).run(
                    trials.subspan(group * width, std::min(width, trials.size() - group * width)));
            } catch (...) {
                failures[group] = std::current_exception();
                next_group = groups;
            }
        }
    };
    if (threads == 1 || groups <= 1) {
        work(0);
    } else {
#pragma omp parallel num_threads(threads)
        work(omp_get_thread_num());
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
}

void ProgramSampler::replay(std::span<Trial> trials) {
    for (std::size_t done = 0; done < trials.size(); done += widest_group())
        worker(0).run(trials.subspan(done, std::min(widest_group(), trials.size() - done)),
                      /*are_copies=*/true);
}

std::vector<SeenSite> ProgramSampler::seen_sites() const {
    SeenSites merged;
    for (const std::unique_ptr<Worker>& each : workers_) {
        if (!each) continue;
        for (const auto& [position, entries] : each->seen) {
            for (const SeenSite& site : entries) {
                SeenSite& entry = entry_for(merged, position, site.channel);
                for (const std::uint64_t shot : site.shots) add_shot(entry, shot, site.channel);
            }
        }
    }
    std::vector<SeenSite> sites;
    for (auto& [position, entries] : merged) std::ranges::move(entries, std::back_inserter(sites));
    std::ranges::sort(sites, {},
                      [](const SeenSite& site) { return std::pair(site.position, site.shots[0]); });
    return sites;
}

double ProgramSampler::rarest_fault() const {
    double rarest = 1;
    for (const std::unique_ptr<Worker>& each : workers_) {
        if (each) rarest = std::min(rarest, each->rarest_fault);
    }
    return rarest;
}

bool ProgramSampler::may_fail_without_faults() const { return has_unsampled_noise_; }

}  // namespace hugrun::estimation
