#include "runtime/analysis/retries.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/history.hpp"

namespace hugrun::analysis {
namespace {

/// A trace, with the error that cut it short, if one did.
struct Run {
    std::unique_ptr<CircuitTracer> trace;
    std::optional<Error> error;

    const std::vector<Check>& checks() const { return trace->checks->passed; }
    std::size_t steps() const { return trace->timeline.steps.size(); }
};

/// Follows a route, and adds to it each check that it finds on the way.
Run follow(const vm::Environment& environment, Route& route, std::optional<std::size_t> most_steps) {
    while (true) {
        Run run{std::make_unique<CircuitTracer>(environment, route), std::nullopt};
        Timeline& timeline = run.trace->timeline;
        timeline.most_steps = std::min(timeline.most_steps, most_steps.value_or(SIZE_MAX));
        try {
            run.trace->run();
        } catch (const Error& error) {
            if (environment.interrupt) throw;
            const std::optional<CallStack> branch = run.trace->open_branch();
            if (branch && route.sites.insert(*branch).second) continue;
            run.error = error;
        }
        return run;
    }
}

/// Finds the accepted value of each check that is random without noise. It is the value that the check has
/// the last time, in the shortest run that gets to the end of the program.
void choose_random_values(const vm::Environment& environment, Route& route, Run best) {
    constexpr double kChancesOfZeros[] = {1.0 / 16, 1 - 0x1p-10, 0x1p-10, 0.5, 15.0 / 16};
    constexpr std::size_t kMostRuns = 100;
    const auto has_returned = [](const Run& run) { return run.trace->ending == Ending::Returned; };
    for (std::size_t i = 0; i < (has_returned(best) ? std::size(kChancesOfZeros) : kMostRuns); ++i) {
        route.chance_of_zeros = kChancesOfZeros[i % std::size(kChancesOfZeros)];
        route.seed = i + 1;
        const std::size_t most_steps = has_returned(best) ? best.steps() : 64 * best.steps();
        Run run = follow(environment, route, most_steps);
        const bool gets_further =
            !has_returned(best) && run.steps() > best.steps() && run.steps() < most_steps;
        if (has_returned(run) || gets_further) best = std::move(run);
    }
    for (const Check& check : best.checks()) {
        if (check.is_random) route.random_values[*check.site] = check.value;
    }
    route.chance_of_zeros = 0.5;
}

/// Ends a run that has failed after its last decode. Returns false if it has failed before that.
bool end_after_decoding(const vm::Environment& environment, Route route, const Run& run) {
    Timeline& timeline = run.trace->timeline;
    if (run.error->code() != Code::NotExpressible || run.trace->open_branch() ||
        !timeline.end_after_decoding())
        return false;
    const auto last_call =
        std::ranges::find(timeline.steps.rbegin(), timeline.steps.rend(), Step::Kind::Call, &Step::kind);
    route.last_step_with_gates = timeline.steps.rend() - last_call - 1;
    const Run further = follow(environment, route, 4 * run.steps() + 100'000);
    const auto enqueues = [](const Run& each) {
        return std::ranges::count_if(each.trace->timeline.steps, [](const Step& step) {
            return step.is_call(TracedCall::Kind::Enqueue);
        });
    };
    return enqueues(further) <= enqueues(run);
}

/// Makes the checks of an accepted run fail one at a time, and sees what becomes of the decoders' bits.
class FailedAttempts {
  public:
    FailedAttempts(const vm::Environment& environment, const Run& accepted)
        : environment_(environment),
          accepted_(accepted),
          checks_(*accepted.trace->checks),
          timeline_(accepted.trace->timeline),
          history_(timeline_) {
        std::uint32_t measured = 0;
        first_usable_.push_back(0);
        for (const Step& step : timeline_.steps) {
            if (step.kind == Step::Kind::Measure) {
                ++measured;
                measurement_places_.push_back(step.place);
            }
            first_usable_.push_back(step.is_call(TracedCall::Kind::GetCorrections) ? measured
                                                                                   : first_usable_.back());
        }
        for (const History::Item& decode : history_.decodes) decode_hashes_.insert(decode.hash);
    }

    /// Each site is tried the first and the last time that it is passed. Then, for as long as that costs
    /// little, so is each other time and each other measurement that makes it fail.
    std::vector<Check> find_rejecting() {
        constexpr std::size_t kSpareSteps = 200'000;
        const std::vector<Check>& passed = checks_.passed;
        std::map<const CallStack*, std::array<std::size_t, 2>> ends;
        for (std::size_t i = 0; i < passed.size(); ++i)
            ends.try_emplace(passed[i].site, std::array{i, i}).first->second[1] = i;
        for (std::size_t i = 0; i < passed.size(); ++i) {
            if (std::ranges::count(ends[passed[i].site], i) > 0) try_failures(i, 1);
        }
        const std::size_t limit = steps_taken_ + kSpareSteps;
        for (const std::size_t most : {std::size_t{1}, kSpareSteps / (accepted_.steps() + 1)}) {
            for (std::size_t i = 0; i < passed.size() && steps_taken_ + accepted_.steps() < limit; ++i)
                try_failures(i, most);
        }
        std::vector<Check> rejecting;
        std::ranges::copy_if(passed, std::back_inserter(rejecting),
                             [&](const Check& check) { return rejects_[check.site]; });
        return rejecting;
    }

  private:
    using Measurements = std::vector<std::uint32_t>;

    /// Returns up to `most` sets of measurements that turn a check if they are misread. Those from before a
    /// read of corrections are not used, since the corrections might then undo the change.
    std::vector<Measurements> misreadings(const Check& check, const Condition& condition, std::size_t most) {
        std::map<std::uint32_t, std::vector<std::size_t>, std::greater<>> inputs_with;
        std::vector<Bit> values;
        for (const Parity& input : condition.inputs) {
            for (const std::uint32_t each : input.measurements) {
                if (each >= first_usable_[check.step]) inputs_with[each].push_back(values.size());
            }
            values.push_back(checks_.example_value(input) ? kTrue : kFalse);
        }
        const auto turns_with = [&](std::span<const std::size_t> inputs) {
            for (const std::size_t input : inputs) values[input] = negated(values[input]);
            return condition.evaluate(values) != check.value;
        };
        std::vector<Measurements> found;
        for (const auto& [measurement, inputs] : inputs_with) {
            if (turns_with(inputs)) found.push_back({measurement});
            if (found.size() == most) return found;
            turns_with(inputs);
        }
        if (!found.empty()) return found;
        // The check tolerates one wrong bit, so more and more are misread.
        Measurements several;
        for (const auto& [measurement, inputs] : inputs_with) {
            several.push_back(measurement);
            if (turns_with(inputs)) return {several};
        }
        return {};
    }

    void try_failures(std::size_t number, std::size_t most) {
        const Check& check = checks_.passed[number];
        const Condition condition(timeline_.symbols, check.condition);
        Route route = *accepted_.trace->route;
        if (check.is_random) {
            Measurements read;
            for (const Parity& input : condition.inputs)
                read.insert(read.end(), input.measurements.begin(), input.measurements.end());
            route.overruled = number;
            if (overruled_.insert(number).second) try_failure(route, read, check);
            return;
        }
        for (const Measurements& misread : misreadings(check, condition, most)) {
            route.misread = misread;
            if (misread_.insert({check.site, misread}).second) try_failure(route, misread, check);
        }
    }

    /// `causes` are the measurements that make the check fail.
    void try_failure(Route route, const Measurements& causes, const Check& check) {
        const Run run = follow(environment_, route, 4 * accepted_.steps() + 100'000);
        steps_taken_ += run.steps();
        // A misreading may turn an earlier check, which is then the one that is judged.
        const auto same = [](const Check& a, const Check& b) {
            return *a.site == *b.site && a.value == b.value;
        };
        const auto turned = std::ranges::mismatch(checks_.passed, run.checks(), same).in1;
        const bool is_rejection = judge(run, causes, turned != checks_.passed.end() ? *turned : check);
        rejects_.try_emplace(check.site, true).first->second &= is_rejection;
    }

    /// Returns whether the failure throws away all that led to it.
    bool judge(const Run& run, const Measurements& causes, const Check& check) {
        if (run.trace->ending == Ending::Exited || run.trace->ending == Ending::Panicked) return true;
        const Timeline& timeline = run.trace->timeline;
        if (run.error && History(timeline).decodes.size() < history_.decodes.size()) {
            refuse(check, causes,
                   run.error->code() == Code::LimitExceeded && run.steps() == timeline.most_steps
                       ? "the program does not seem to end"
                       : run.error->what());
        }
        run.trace->checks->restate_outputs();
        const History history(timeline);
        std::vector<const History::Item*> items;
        for (const History::Item& decode : history.decodes) {
            if (!decode_hashes_.contains(decode.hash))
                refuse(check, causes,
                       "a decoder gets bits that come from other gates, noise or measurements");
            items.push_back(&decode);
        }
        // A run with fewer decodes has given up. Any other must repeat the outputs of the accepted one.
        if (history.decodes.size() >= history_.decodes.size()) {
            auto rest = history.outputs.rbegin();
            for (auto wanted = history_.outputs.rbegin(); wanted != history_.outputs.rend(); ++wanted) {
                rest = std::ranges::find(rest, history.outputs.rend(), wanted->hash, &History::Item::hash);
                if (rest == history.outputs.rend())
                    refuse(check, causes,
                           "a detector or an observable comes from other gates, noise or measurements");
                items.push_back(&*rest++);
            }
        }
        Measurements used;
        for (const History::Item* const item : items) {
            for (const std::size_t step : item->steps) {
                for (const Bit bit : timeline.steps[step].bits)
                    std::ranges::copy(measurements_of(timeline.symbols, bit), std::back_inserter(used));
            }
        }
        const std::vector<bool> kept = causal_past(timeline, used);
        return std::ranges::equal(kept, causal_past(timeline, causes),
                                  [](bool a, bool b) { return !(a && b); });
    }

    [[noreturn]] void refuse(const Check& check, const Measurements& causes,
                             std::string_view consequence) const {
        const Places& places = timeline_.symbols.places;
        throw Refusal(fmt::format(
            "the program has no single error model, because of a branch on measurements at or just after{}\n"
            "it reads the measurement{}\nif it goes the other way, {}",
            places.lines(check.place), places.lines(measurement_places_[std::ranges::max(causes)]),
            consequence));
    }

    const vm::Environment& environment_;
    const Run& accepted_;
    Checks& checks_;
    const Timeline& timeline_;
    History history_;
    std::set<std::uint64_t> decode_hashes_;
    /// Gives for each step the first measurement since corrections were last read.
    std::vector<std::uint32_t> first_usable_;
    std::vector<Places::Id> measurement_places_;

    std::set<std::size_t> overruled_;
    std::set<std::pair<const CallStack*, Measurements>> misread_;
    std::map<const CallStack*, bool> rejects_;
    std::size_t steps_taken_ = 0;
};

}  // namespace

AcceptedRun trace_accepted_run(const vm::Environment& environment) {
    Route route{.chance_of_zeros = 15.0 / 16};
    Run run = follow(environment, route, std::nullopt);
    if (std::ranges::any_of(run.checks(), &Check::is_random)) {
        choose_random_values(environment, route, std::move(run));
        run = follow(environment, route, std::nullopt);
    }
    CircuitTracer& trace = *run.trace;
    if (run.error) {
        if (!end_after_decoding(environment, route, run)) throw Error(*run.error);
        trace.left_out = run.error->what();
    }
    if (run.checks().empty()) return {std::move(run.trace), {}};
    trace.checks->restate_outputs();
    std::vector<Check> rejecting = FailedAttempts(environment, run).find_rejecting();
    return {std::move(run.trace), std::move(rejecting)};
}

}  // namespace hugrun::analysis
