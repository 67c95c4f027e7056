#include "hugrun/runtime/estimate.hpp"

#include <algorithm>
#include <random>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "runtime/analysis/estimate/estimator.hpp"
#include "runtime/analysis/estimate/program_sampler.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/program/options.hpp"

namespace hugrun {
namespace {

std::string_view name_of(EstimateMethod method) {
    return kEstimateMethodNames[static_cast<std::size_t>(method)];
}

std::string with_thousands(std::uint64_t number) {
    return number < 1000 ? std::to_string(number)
                         : fmt::format("{},{:03}", with_thousands(number / 1000), number % 1000);
}

std::string to_json(const FailingShot& example) {
    const std::string faults =
        with_commas(example.faults, [](const FaultAtSite& fault) { return to_json(fault); });
    return fmt::format(R"({{"shot": {}, "faults": [{}]}})", example.shot, faults);
}

/// Returns false if it is plain, without running a shot, that nothing can cause a fault.
bool may_have_noise(const bytecode::Executable& executable, const Noise& noise) {
    const auto may_be_channel = [&](const bytecode::Instruction& instruction) {
        if (instruction.opcode != bytecode::Opcode::Native) return false;
        const bytecode::Native& native = executable.natives[instruction.d];
        return native.effect == bytecode::Effect::Random && native.name != "global_phase";
    };
    return noise.model ||
           std::max({noise.p_1q, noise.p_rz.value_or(0), noise.p_2q, noise.p_meas, noise.p_init,
                     noise.p_leak}) > 0 ||
           std::ranges::any_of(executable.code, may_be_channel);
}

}  // namespace

Estimate estimate(const Program& program, const RunOptions& run, const EstimateOptions& options) {
    check_options(run);
    if (options.tags.empty())
        fail(Code::InvalidOption, "an estimate needs the tag of the outputs that show a failure");
    if (!(options.relative_error >= 0.001 && options.relative_error <= 1))
        fail(Code::InvalidOption, "the relative error must be from 0.001 to 1, not {}",
             options.relative_error);
    if (options.max_shots == 0) fail(Code::InvalidOption, "an estimate needs at least one shot");
    const SimulationOptions& simulation = run.simulation;
    if (simulation.error_model)
        fail(Code::InvalidOption, "an estimate cannot choose the faults of an error-model plugin");
    if (simulation.replay || simulation.trace || !run.shot_arguments.empty())
        fail(Code::InvalidOption,
             "an estimate can have no replay, no trace and no arguments that differ by shot");
    analysis::check_latencies(program.executable(), simulation.noise);

    RunOptions noisy = run;
    // Any JSON reader holds a seed of this size exactly.
    if (!noisy.seed) noisy.seed = std::random_device()();
    std::atomic<bool> never = false;
    if (noisy.stop == nullptr) noisy.stop = &never;
    RunOptions noiseless = noisy;
    noiseless.simulation.noise = {};
    estimation::ProgramSampler with_noise(program.executable(), noisy, options, /*draws_faults=*/true);
    estimation::ProgramSampler without_noise(program.executable(), noiseless, options,
                                             /*draws_faults=*/false);
    if (!may_have_noise(program.executable(), simulation.noise)) {
        fail(Code::InvalidOption,
             "the program has no noise, so there is no failure rate to estimate; give it noise, a "
             "noise model or channels of its own");
    }
    return estimation::estimate_with(with_noise, without_noise, options, *noisy.seed);
}

std::string summarise(const Estimate& estimate) {
    const std::string rate = estimate.relative_error ? fmt::format("{:.3g} ({:.3g} to {:.3g})", estimate.rate,
                                                                   estimate.low, estimate.high)
                                                     : fmt::format("below {:.3g}", estimate.high);
    return fmt::format(
        "{} by {}, from {} shots", rate,
        estimate.method == EstimateMethod::Direct ? "direct sampling" : name_of(estimate.method),
        with_thousands(estimate.shots));
}

std::string to_json(const Estimate& estimate) {
    const bool has_converged = estimate.not_converged.empty();
    return fmt::format(
        R"({{"rate": {}, "low": {}, "high": {}, "relative_error": {}, "discard_rate": {}, "shots": {}, )"
        R"("method": "{}", "seed": {}, "fewest_faults": {}, "converged": {}, "reason": {}, "example": {}}})",
        estimate.rate, estimate.low, estimate.high,
        estimate.relative_error ? fmt::format("{}", *estimate.relative_error) : "null", estimate.discard_rate,
        estimate.shots, name_of(estimate.method), estimate.seed, estimate.fewest_faults, has_converged,
        has_converged ? "null" : json_quoted(estimate.not_converged),
        estimate.example ? to_json(*estimate.example) : "null");
}

}  // namespace hugrun
