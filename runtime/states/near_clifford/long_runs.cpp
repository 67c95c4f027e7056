#include "runtime/states/near_clifford/long_runs.hpp"

#include <algorithm>
#include <cmath>

#include "extension/fail.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/trial.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

constexpr double kSecondsPerAmplitude = 1e-9;
/// Shots that are quicker than this show their progress, so the user may have any number of them.
constexpr double kSlowShotSeconds = 1;
/// Even the first outcome of such a shot is long in coming, so it is taken to be random.
constexpr double kVerySlowShotSeconds = 10;
constexpr double kMostRunSeconds = 300;
/// A factor that stays about its size is one block, and all shots are sampled from its vector.
constexpr std::size_t kLeastSpread = 6;

std::string describe_duration(double seconds) {
    if (seconds < 2 * 3600) return fmt::format("{:.0f} minutes", seconds / 60);
    return seconds < 2 * 86400 ? fmt::format("{:.0f} hours", seconds / 3600)
                               : fmt::format("{:.0f} days", seconds / 86400);
}

}  // namespace

void refuse_long_run(std::size_t factor_qubits, const Waiting& waiting, const QubitSet& active,
                     std::span<const Factor> factors, std::size_t superposed, Context& context) {
    const double shot_seconds = std::ldexp(kSecondsPerAmplitude * static_cast<double>(waiting.size()),
                                           static_cast<int>(factor_qubits));
    if (context.options.simulator != Simulator::Auto || shot_seconds < kSlowShotSeconds) return;
    // Shots share their vectors until their outcomes differ.
    const std::uint64_t shots = context.kept<RunLength>().shots;
    const bool shots_differ =
        shot_seconds > kVerySlowShotSeconds || std::ranges::any_of(factors, &Factor::has_had_random_outcome);
    const double seconds =
        shot_seconds * static_cast<double>(shots_differ ? shots : 1) / (context.groups * context.threads);
    const double dense_bytes = std::ldexp(sizeof(std::complex<double>), static_cast<int>(superposed));
    if (seconds < kMostRunSeconds || dense_bytes <= static_cast<double>(memory_limit()) ||
        largest_factor(waiting.rotations(), active, factors) < factor_qubits + kLeastSpread)
        return;
    const std::size_t lanes = context.lanes.size();
    context.kept<mps::Trial>().offer(lanes, lanes, factor_qubits, waiting.size());
    fail(Code::LimitExceeded,
         "{} would take about {}, since each measurement involves {} entangled qubits that carry magic; set "
         "--max-bond to truncate a matrix product state instead, or choose the simulator near-clifford to go "
         "on",
         counted(shots, "shot"), describe_duration(seconds), factor_qubits);
}

}  // namespace hugrun::quantum::near_clifford
