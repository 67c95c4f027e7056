// The single-fault check: which shots get which faults, and what counts as harm.

#include <omp.h>

#include <mutex>

#include "extension/fail.hpp"
#include "runtime/analysis/fault_trials.hpp"

namespace hugrun {
namespace analysis {
namespace {

using quantum::Channel;

/// A site is the same on two paths if it has the same position and qubits.
using SiteKey = std::tuple<std::uint64_t, quantum::Qubit, quantum::Qubit>;

SiteKey key_of(const Site& site) {
    return {site.channel.position, site.channel.qubits[0], site.channel.qubits[1]};
}

bool is_zero(const Datum& datum) {
    return std::visit(
        []<class Value>(const Value& value) {
            if constexpr (std::is_same_v<Value, Datum::List>) {
                return std::all_of(value.begin(), value.end(), is_zero);
            } else {
                return value == Value();
            }
        },
        datum.value);
}

class Check {
  public:
    Check(const vm::Environment& environment, const FaultCheckOptions& options)
        : environment_(environment), options_(options), scout_(environment) {}

    FaultReport run() && {
        find_paths();
        plan();
        try_all();
        for (auto& [key, fault] : harmful_) report_.harmful.push_back(std::move(fault));
        std::ranges::stable_sort(report_.harmful, {}, &HarmfulFault::step);
        return std::move(report_);
    }

  private:
    /// A fault-free shot, and the sites on its path whose faults it gets.
    struct Job {
        std::uint64_t shot;
        std::vector<std::uint32_t> sites;
    };

    bool is_discarded(const Shot& shot) const {
        return shot.ending == Ending::Exited || std::ranges::any_of(shot.outputs, [&](const Output& output) {
                   return std::ranges::count(options_.discards, output.tag) > 0 && !is_zero(output.datum);
               });
    }

    std::vector<Output> chosen_of(const Shot& shot) const {
        std::vector<Output> chosen = shot.outputs;
        std::erase_if(chosen, [&](const Output& output) {
            return std::ranges::count(options_.outputs, output.tag) == 0;
        });
        return chosen;
    }

    /// Nothing if the shot has the outputs that are expected.
    std::optional<std::string> difference(const Shot& shot) const {
        const std::vector<Output> found = chosen_of(shot);
        const auto [has, lacks] = std::ranges::mismatch(found, *expected_);
        const bool is_longer = has != found.end();
        const bool is_shorter = lacks != expected_->end();
        if (!is_longer && !is_shorter) return std::nullopt;
        if (!is_shorter) return fmt::format("{} is output once more", printable(has->tag));
        if (!is_longer || has->tag != lacks->tag) return fmt::format("{} is missing", printable(lacks->tag));
        return fmt::format("{} is {}, not {}", printable(has->tag), printable(to_json(has->datum)),
                           printable(to_json(lacks->datum)));
    }

    void find_paths() {
        std::map<std::uint64_t, std::size_t> numbers;  // By a hash of the path.
        std::vector<Site> path;
        for (std::uint64_t index = 0; index < options_.shots; ++index) {
            const Shot shot = scout_.run_without_faults(index, path);
            if (shot.ending == Ending::Panicked)
                fail(Code::InvalidOption, "with no fault, {}", describe_panic(shot));
            if (!is_discarded(shot)) {
                if (!expected_) expected_ = chosen_of(shot);
                if (const std::optional<std::string> how = difference(shot)) {
                    fail(Code::InvalidOption,
                         "the outputs to check must be the same in all fault-free shots, but in shot {} {}",
                         index, *how);
                }
            }
            std::uint64_t hash = 0;
            for (const Site& site : path)
                hash = vm::mix(hash ^ site.channel.position,
                               site.channel.qubits[0] << 32 ^ site.channel.qubits[1]);
            const auto [entry, is_new] = numbers.try_emplace(hash, shots_by_path_.size());
            if (is_new) shots_by_path_.emplace_back();
            shots_by_path_[entry->second].push_back(index);
        }
        if (!expected_)
            fail(Code::InvalidOption, "all {} with no fault are discarded", counted(options_.shots, "shot"));
        if (expected_->empty())
            fail(Code::InvalidOption, "shots with no fault have none of the outputs to check");
        report_.paths = shots_by_path_.size();
    }

    /// Takes a shot of each path in turn. A path is run again for its sites, since there may be too many to
    /// keep.
    void plan() {
        std::map<SiteKey, std::uint64_t> tries;
        std::vector<Site> path;
        for (std::size_t round = 0; !shots_by_path_.empty(); ++round) {
            std::erase_if(shots_by_path_, [&](const std::vector<std::uint64_t>& shots) {
                Job job{shots[round]};
                scout_.run_without_faults(job.shot, path);
                for (std::uint32_t i = 0; i < path.size(); ++i) {
                    std::uint64_t& count = tries[key_of(path[i])];
                    if (count == 0) report_.faults += faults_of(path[i].channel).size();
                    if (count++ < options_.repeats) job.sites.push_back(i);
                }
                const bool is_done = job.sites.empty() || round + 1 == shots.size();
                if (!job.sites.empty()) jobs_.push_back(std::move(job));
                return is_done;
            });
        }
        if (report_.faults == 0) fail(Code::InvalidOption, "the noise gives the program no fault to check");
    }

    void try_all() {
        std::atomic<std::size_t> next = 0;
        std::exception_ptr failure;
        const std::size_t wanted = options_.threads != 0 ? options_.threads : omp_get_max_threads();
#pragma omp parallel num_threads(std::min(wanted, jobs_.size()))
        try {
            FaultTrials trials(environment_);
            for (std::size_t job = next++; job < jobs_.size(); job = next++) try_faults(trials, jobs_[job]);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (!failure) failure = std::current_exception();
            next = jobs_.size();
        }
        if (failure) std::rethrow_exception(failure);
    }

    void try_faults(FaultTrials& trials, const Job& job) {
        std::vector<Site> path;
        trials.run_without_faults(job.shot, path, true);
        std::vector<SingleFault> faults;
        for (const std::uint32_t site : job.sites) {
            if (site >= path.size())
                fail(Code::InvalidOption, "shot {} does not go the same way twice", job.shot);
            for (const std::array<quantum::Pauli, 2> paulis : faults_of(path[site].channel))
                faults.push_back({site, paulis});
        }
        std::uint64_t discarded = 0;
        trials.run_with(job.shot, path, faults, [&](std::size_t index, const Shot& shot) {
            const bool has_panicked = shot.ending == Ending::Panicked;
            if (!has_panicked && is_discarded(shot)) {
                ++discarded;
            } else if (std::optional<std::string> effect =
                           has_panicked ? "it ends in a panic: " + printable(shot.message)
                                        : difference(shot)) {
                const SingleFault& fault = faults[index];
                note(path[fault.site], fault, trials.places, job.shot, *std::move(effect));
            }
        });
        const std::lock_guard lock(mutex_);
        report_.trials += faults.size();
        report_.discarded += discarded;
    }

    /// Keeps the earliest shot for each fault, whichever thread finds it.
    void note(const Site& site, const SingleFault& fault, const Places& places, std::uint64_t shot,
              std::string effect) {
        using Source = Channel::Source;
        const std::lock_guard lock(mutex_);
        const auto [entry, is_new] = harmful_.try_emplace({key_of(site), fault.paulis});
        if (!is_new && entry->second.shot < shot) return;
        const Channel& channel = site.channel;
        HarmfulFault& harm = entry->second = {.is_before = channel.source == Source::BeforeGate,
                                              .shot = shot,
                                              .step = fault.site,
                                              .place = places.frames(site.place),
                                              .effect = std::move(effect)};
        harm.operation = channel.gate != nullptr             ? channel.gate->name
                         : channel.source == Source::Reset   ? "reset"
                         : channel.source == Source::Program ? "noise"
                                                             : "measure";
        for (unsigned i = 0; i < (channel.is_pair() ? 2 : 1); ++i) {
            harm.qubits.push_back(channel.qubits[i]);
            if (channel.source != Source::Measurement) harm.paulis += quantum::letter_of(fault.paulis[i]);
        }
    }

    const vm::Environment& environment_;
    const FaultCheckOptions& options_;
    FaultTrials scout_;
    std::optional<std::vector<Output>> expected_;
    std::vector<std::vector<std::uint64_t>> shots_by_path_;
    std::vector<Job> jobs_;

    std::mutex mutex_;
    FaultReport report_;
    std::map<std::pair<SiteKey, std::array<quantum::Pauli, 2>>, HarmfulFault> harmful_;
};

}  // namespace
}  // namespace analysis

FaultReport check_single_faults(const Program& program, const FaultCheckOptions& options) {
    const vm::Executable& executable = program.executable();
    const SimulationOptions simulation{
        .device = Device::Cpu, .platform = options.platform, .noise = options.noise};
    quantum::check(simulation);
    if (options.noise.p_leak > 0)
        fail(Code::InvalidOption, "the check has only Pauli faults, so p_leak must be 0");
    if (options.outputs.empty()) fail(Code::InvalidOption, "the check needs the tag of an output");
    if (options.shots == 0 || options.repeats == 0)
        fail(Code::InvalidOption, "the check needs at least one shot and one repeat");
    std::vector<std::string> tags = options.outputs;
    tags.insert(tags.end(), options.discards.begin(), options.discards.end());
    const std::atomic<bool> never = false;
    const vm::Environment environment{executable,
                                      simulation,
                                      options.seed,
                                      vm::parse_arguments(executable.parameters, options.arguments),
                                      vm::sites_tagged(executable, tags),
                                      options.stop != nullptr ? *options.stop : never};
    return analysis::Check(environment, options).run();
}

std::string to_string(const HarmfulFault& fault) {
    const std::string qubits = fault.qubits.size() == 1
                                   ? fmt::format("qubit {}", fault.qubits[0])
                                   : fmt::format("qubits {} and {}", fault.qubits[0], fault.qubits[1]);
    const char* const when = fault.operation == "noise" ? "from" : fault.is_before ? "before" : "after";
    const std::string what = fault.paulis.empty()
                                 ? "a wrong measurement of " + qubits
                                 : fmt::format("{} {} {} on {}", fault.paulis, when, fault.operation, qubits);
    return fmt::format("{}, at step {} of shot {}: {}{}", what, fault.step, fault.shot, fault.effect,
                       analysis::lines_of(fault.place));
}

std::string summarise(const FaultReport& report) {
    const std::string harmful = report.harmful.empty() ? "none" : std::to_string(report.harmful.size());
    const std::string discarded =
        report.discarded > 0 ? fmt::format(", of which {} were discarded", report.discarded) : "";
    return fmt::format("{} of {} did harm, on {} and in {}{}", harmful,
                       counted(report.faults, "single fault"), counted(report.paths, "fault-free path"),
                       counted(report.trials, "trial"), discarded);
}

}  // namespace hugrun
