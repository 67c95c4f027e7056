// The single-fault check: which shots get which faults, and what counts as harm.
//
// Faults are first tried in sampled shots. That is all that a program without random outcomes needs. Any
// other is then traced for all its outcomes at once or, where that fails and the outcomes are few, run for
// each in turn.

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "extension/fail.hpp"
#include "runtime/analysis/all_outcomes.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/analysis/outputs.hpp"
#include "runtime/base/threads.hpp"

namespace hugrun {
namespace analysis {
namespace {

/// A site is the same on two paths if it has the same position and qubits.
using SiteKey = std::tuple<std::uint64_t, quantum::Qubit, quantum::Qubit>;

SiteKey key_of(const Site& site) { return {site.position, site.qubits[0], site.qubits[1]}; }

/// Returns whether the program has anything but measurements that can make two shots differ.
bool reads_shot_or_seed(const bytecode::Executable& executable) {
    return std::ranges::any_of(executable.code, [&](const bytecode::Instruction& instruction) {
        if (instruction.opcode != bytecode::Opcode::Native) return false;
        const bytecode::Native& native = executable.natives[instruction.d];
        return native.lifting == bytecode::Native::Lifting::AlwaysByShot &&
               native.effect != bytecode::Effect::External;
    });
}

class FaultCheck final : FindingsReader {
  public:
    FaultCheck(const vm::Environment& environment, const FaultCheckOptions& options)
        : environment_(environment), options_(options), scout_(environment) {}

    FaultReport run() && {
        find_paths();
        plan();
        try_all();
        cover_other_outcomes();
        if (report_.faults == 0 && report_.not_covered.empty())
            fail(Code::InvalidOption, "the noise gives the program no fault to check");
        for (auto& [key, fault] : harmful_) report_.harmful.push_back(std::move(fault));
        std::ranges::stable_sort(report_.harmful, {}, &HarmfulFault::step);
        const std::unique_ptr<quantum::NoiseModel> model =
            quantum::make_noise_model(environment_.simulation, quantum::Detail::Paulis);
        report_.notes = model->approximations;
        if (model->leakage != quantum::NoiseModel::Leakage::None)
            report_.notes.emplace_back(
                "a leak is tried as each Pauli where it starts, so its later gates are not lost");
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

    /// Returns nothing if the shot has the outputs that are expected.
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

    void require_agreement(const Shot& shot, std::string_view where) {
        if (shot.ending == Ending::Panicked)
            fail(Code::InvalidOption, "with no fault, {}", describe_panic(shot));
        if (is_discarded(shot)) return;
        if (!expected_) expected_ = chosen_of(shot);
        if (const std::optional<std::string> how = difference(shot)) {
            fail(Code::InvalidOption,
                 "the outputs to check must be the same in all fault-free shots, but {} {}", where, *how);
        }
    }

    /// Returns what a fault has led to in a shot that is not discarded, or nothing if it did no harm.
    std::optional<std::string> harm_in(const Shot& shot) const {
        return shot.ending == Ending::Panicked ? "it ends in a panic: " + printable(shot.message)
                                               : difference(shot);
    }

    void find_paths() {
        std::map<std::uint64_t, std::size_t> numbers;  // By a hash of the path.
        std::vector<Site> path;
        for (std::uint64_t index = 0; index < options_.shots; ++index) {
            const Shot shot = scout_.run_without_faults(index, path);
            require_agreement(shot, fmt::format("in shot {}", index));
            longest_path_ = std::max(longest_path_, path.size());
            std::uint64_t hash = 0;
            for (const Site& site : path)
                hash = mix(hash ^ site.position, site.qubits[0] << 32 ^ site.qubits[1]);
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
                    note_site(path[i]);
                    if (count++ < options_.repeats) job.sites.push_back(i);
                }
                const bool is_done = job.sites.empty() || round + 1 == shots.size();
                if (!job.sites.empty()) jobs_.push_back(std::move(job));
                return is_done;
            });
        }
    }

    void try_all() {
        if (jobs_.empty()) return;
        std::atomic<std::size_t> next = 0;
        std::exception_ptr failure;
        const std::size_t wanted = usable_threads(options_.threads);
#pragma omp parallel num_threads(std::min(wanted, jobs_.size()))
        try {
            FaultTrials trials(environment_);
            for (std::size_t job = next++; job < jobs_.size(); job = next++) try_faults(trials, jobs_[job]);
            if (!trials.uncertain.empty()) has_random_outcomes_ = true;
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
            if (shot.ending != Ending::Panicked && is_discarded(shot)) {
                ++discarded;
            } else if (std::optional<std::string> effect = harm_in(shot)) {
                const SingleFault& fault = faults[index];
                const auto drawn = trials.chosen_outcomes ? std::nullopt : std::optional(job.shot);
                note(path[fault.site], fault, trials.places, {.shot = drawn, .effect = *std::move(effect)});
            }
        });
        const std::lock_guard lock(mutex_);
        report_.trials += faults.size();
        report_.discarded += discarded;
    }

    void cover_other_outcomes() {
        const bool reads_shot = reads_shot_or_seed(environment_.executable);
        if (!reads_shot && !has_random_outcomes_ && scout_.uncertain.empty()) return;
        const std::optional<std::string> gap =
            trace_all_outcomes(environment_, options_, longest_path_, *this);
        if (disagreement_) fail(Code::InvalidOption, "{}", *disagreement_);
        if (gap && (reads_shot || !try_each_outcome())) report_.not_covered = *gap;
    }

    /// Tries every fault with every choice of the uncertain outcomes, unless there are too many. An outcome
    /// is 0 until it is found to be uncertain, so the choices that were tried before that stay valid.
    bool try_each_outcome() {
        constexpr std::size_t kMostUncertain = 12;
        constexpr std::uint64_t kMostTrials = 20'000'000;
        if (scout_.uncertain.size() > kMostUncertain) return false;
        FaultTrials trials(environment_);
        std::vector<Site> path;
        for (std::uint64_t choice = 0; choice >> trials.uncertain.size() == 0; ++choice) {
            trials.chosen_outcomes = choice;
            require_agreement(trials.run_without_faults(0, path), "for some rare outcomes");
            Job job{0, {}};
            for (const Site& site : path) {
                note_site(site);
                job.sites.push_back(static_cast<std::uint32_t>(job.sites.size()));
            }
            try_faults(trials, job);
            if (trials.uncertain.size() > kMostUncertain ||
                report_.faults << trials.uncertain.size() > kMostTrials)
                return false;
        }
        return true;
    }

    void note_site(const Site& site) override {
        if (sites_.insert(key_of(site)).second) report_.faults += faults_of(site.channel).size();
    }

    void note_harm(const Site& site, const SingleFault& fault, const Places& places,
                   const std::function<Example()>& example) override {
        if (disagreement_ || harmful_.contains({key_of(site), fault.paulis})) return;
        auto [shot, outcomes] = example();
        if (std::optional<std::string> effect = harm_in(shot))
            note(site, fault, places, {.outcomes = std::move(outcomes), .effect = *std::move(effect)});
    }

    void note_disagreement(const Example& one, const Example& other) override {
        for (const Example* const example : {&one, &other}) {
            if (const std::optional<std::string> how = harm_in(example->shot)) {
                disagreement_ = fmt::format(
                    "the outputs to check must be the same in all fault-free shots, but if the measurements "
                    "give {}, {}",
                    example->outcomes, *how);
            }
        }
    }

    /// Completes and keeps what was found. Of the shots in which a fault does harm, the earliest is kept,
    /// whichever thread finds it.
    void note(const Site& site, const SingleFault& fault, const Places& places, HarmfulFault found) {
        using Source = Site::Source;
        const std::lock_guard lock(mutex_);
        const auto [entry, is_new] = harmful_.try_emplace({key_of(site), fault.paulis});
        if (!is_new && (!found.shot || entry->second.shot < found.shot)) return;
        HarmfulFault& harm = entry->second = std::move(found);
        harm.is_before = site.comes_before();
        harm.step = fault.site;
        harm.place = places.frames(site.place);
        harm.operation = site.gate != nullptr             ? site.gate->name
                         : site.source == Source::Reset   ? "reset"
                         : site.source == Source::Program ? "noise"
                                                          : "measure";
        for (unsigned i = 0; i < site.channel.qubits(); ++i) {
            harm.qubits.push_back(site.qubits[i]);
            if (site.source != Source::Measurement) harm.paulis += quantum::letter_of(fault.paulis[i]);
        }
    }

    const vm::Environment& environment_;
    const FaultCheckOptions& options_;
    FaultTrials scout_;
    std::optional<std::vector<Output>> expected_;
    std::vector<std::vector<std::uint64_t>> shots_by_path_;
    std::vector<Job> jobs_;
    std::size_t longest_path_ = 0;
    std::set<SiteKey> sites_;
    std::atomic<bool> has_random_outcomes_ = false;
    std::optional<std::string> disagreement_;

    std::mutex mutex_;
    FaultReport report_;
    std::map<std::pair<SiteKey, std::array<quantum::Pauli, 2>>, HarmfulFault> harmful_;
};

/// Returns a note for each place in the source that has harmful faults, the worst first. One mistake usually
/// makes many faults harmful, and these notes show where to look. There are none if no two share a place.
std::string notes_on_places(std::span<const HarmfulFault> harmful) {
    constexpr std::size_t kMostPlaces = 10;
    std::map<std::string, std::size_t> counts;
    for (const HarmfulFault& fault : harmful) {
        if (!fault.place.empty()) ++counts[to_string(fault.place.front())];
    }
    std::vector<std::pair<std::string, std::size_t>> places(counts.begin(), counts.end());
    std::ranges::stable_sort(places, std::greater(), &std::pair<std::string, std::size_t>::second);
    if (places.empty() || places.front().second == 1) return "";
    std::string notes;
    for (const auto& [place, count] : std::span(places).first(std::min(places.size(), kMostPlaces)))
        notes += fmt::format("note: {} {}\n", counted(count, "harmful fault"), place);
    if (places.size() > kMostPlaces)
        notes +=
            fmt::format("note: the rest are at {}\n", counted(places.size() - kMostPlaces, "other place"));
    return notes;
}

}  // namespace
}  // namespace analysis

FaultReport check_single_faults(const Program& program, const FaultCheckOptions& options) {
    const bytecode::Executable& executable = program.executable();
    const SimulationOptions simulation{
        .device = Device::Cpu, .platform = options.platform, .noise = options.noise};
    quantum::check(simulation);
    analysis::check_latencies(executable, options.noise);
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
                                      bytecode::parse_arguments(executable.parameters, options.arguments),
                                      bytecode::sites_tagged(executable, tags),
                                      options.stop != nullptr ? *options.stop : never};
    return analysis::FaultCheck(environment, options).run();
}

std::string to_string(const HarmfulFault& fault) {
    const std::string qubits = fault.qubits.size() == 1
                                   ? fmt::format("qubit {}", fault.qubits[0])
                                   : fmt::format("qubits {} and {}", fault.qubits[0], fault.qubits[1]);
    const char* const when = fault.operation == "noise" ? "from" : fault.is_before ? "before" : "after";
    const std::string what = fault.paulis.empty()
                                 ? "a wrong measurement of " + qubits
                                 : fmt::format("{} {} {} on {}", fault.paulis, when, fault.operation, qubits);
    const std::string where = fault.shot ? fmt::format("at step {} of shot {}", fault.step, *fault.shot)
                              : fault.outcomes.empty() ? "for outcomes that were not sampled"
                                                       : "if the measurements give " + fault.outcomes;
    return fmt::format("{}, {}: {}{}", what, where, fault.effect, analysis::lines_of(fault.place));
}

std::string summarise(const FaultReport& report) {
    const std::string harmful = report.harmful.empty() ? "none" : std::to_string(report.harmful.size());
    const std::string discarded =
        report.discarded > 0 ? fmt::format(", of which {} were discarded", report.discarded) : "";
    const std::string coverage = report.not_covered.empty()
                                     ? "all outcomes are covered"
                                     : "other outcomes are NOT covered, because " + report.not_covered;
    std::string notes = analysis::notes_on_places(report.harmful);
    for (const std::string& note : report.notes) notes += "note: " + note + '\n';
    return fmt::format("{}{} of {} did harm, on {} and in {}{}; {}", notes, harmful,
                       counted(report.faults, "single fault"), counted(report.paths, "fault-free path"),
                       counted(report.trials, "trial"), discarded, coverage);
}

}  // namespace hugrun
