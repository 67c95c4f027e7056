#include "runtime/analysis/estimate/interval.hpp"

#include <algorithm>
#include <cmath>

namespace hugrun::estimation {
namespace {

/// A normal variable is within this many standard deviations of its mean 95% of the time.
constexpr double kZ = 1.959963984540054;

/// Returns the quantile of a gamma distribution that is `z` for a normal one, as Wilson and Hilferty give it.
double gamma_quantile(double mean, double variance, double z) {
    if (mean <= 0) return 0;
    const double spread = variance / mean / mean / 9;
    return mean * std::pow(std::max(0.0, 1 - spread + z * std::sqrt(spread)), 3);
}

/// Returns the quantile of Student's distribution that is `kZ` for a normal one, by Fisher's expansion.
double student_quantile(double freedom) {
    constexpr double kSquare = kZ * kZ;
    return kZ * (1 + (kSquare + 1) / (4 * freedom) +
                 ((5 * kSquare + 16) * kSquare + 3) / (96 * freedom * freedom));
}

}  // namespace

Interval proportion(std::uint64_t hits, std::uint64_t trials) {
    if (trials == 0) return {};
    const auto count = static_cast<double>(hits);
    const double value = count / static_cast<double>(trials);
    const double middle = count + kZ * kZ / 2;
    const double half = kZ * std::sqrt(count * (1 - value) + kZ * kZ / 4);
    const double total = static_cast<double>(trials) + kZ * kZ;
    Interval interval{value, hits > 0 ? (middle - half) / total : 0,
                      hits < trials ? (middle + half) / total : 1};
    if (hits > 0) interval.relative_error = std::sqrt((1 - value) / count);
    return interval;
}

Interval weighted_sum(double sum, double variance, double unseen_weight) {
    Interval interval{
        sum, gamma_quantile(sum, variance, -kZ),
        std::min(1.0, gamma_quantile(sum + unseen_weight / 2, variance + unseen_weight * unseen_weight, kZ))};
    if (sum > 0) interval.relative_error = std::sqrt(variance) / sum;
    return interval;
}

Interval mean_of(std::span<const Replicate> replicates) {
    double size = 0;
    double sum = 0;
    for (const Replicate& each : replicates) {
        size += each.size;
        sum += each.size * each.value;
    }
    if (!(sum > 0)) return {};
    // Each replicate's own deviation stands for its variance, so this holds even if small ones vary more than
    // their size suggests.
    double squares = 0;
    double squared_shares = 0;
    for (const Replicate& each : replicates) {
        squares += std::pow(each.size * (each.value / sum - 1 / size), 2);
        squared_shares += std::pow(each.size / size, 2);
    }
    const double error = std::sqrt(squares / (1 - squared_shares));
    const double factor = std::exp(student_quantile(1 / squared_shares - 1) * error);
    const double mean = sum / size;
    return {mean, mean / factor, std::min(1.0, mean * factor), error};
}

Interval sum_of(const Interval& a, const Interval& b) {
    const double value = a.value + b.value;
    Interval sum{value, value - std::hypot(a.value - a.low, b.value - b.low),
                 std::min(1.0, value + std::hypot(a.high - a.value, b.high - b.value))};
    if (value > 0) sum.relative_error = std::hypot(a.standard_error(), b.standard_error()) / value;
    return sum;
}

Interval ratio(const Interval& numerator, const Interval& denominator) {
    if (denominator.value <= 0) return {};
    const double value = std::min(1.0, numerator.value / denominator.value);
    if (numerator.low <= 0)
        return {value, 0, std::min(1.0, numerator.high / denominator.low), numerator.relative_error};
    const double below =
        std::hypot(std::log(numerator.value / numerator.low), std::log(denominator.high / denominator.value));
    const double above =
        std::hypot(std::log(numerator.high / numerator.value), std::log(denominator.value / denominator.low));
    return {value, value * std::exp(-below), std::min(1.0, value * std::exp(above)),
            std::hypot(numerator.relative_error, denominator.relative_error)};
}

}  // namespace hugrun::estimation
