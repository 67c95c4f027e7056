#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace hugrun::estimation {

/// An estimate of a probability, with its 95% confidence interval.
struct Interval {
    double value = 0;
    double low = 0;
    double high = 1;
    /// This is the standard error over the value. It is infinite while nothing has been seen.
    double relative_error = std::numeric_limits<double>::infinity();

    double standard_error() const { return value > 0 ? relative_error * value : 0; }
};

/// Returns Wilson's interval for a binomial proportion.
Interval proportion(std::uint64_t hits, std::uint64_t trials);

/// Returns the gamma interval of Fay and Feuer for a sum of weighted rare events. It allows for events that
/// did not happen to be seen, of a weight up to `unseen_weight`. It counts half of one such event, and not a
/// whole one, which keeps the coverage near 95%.
Interval weighted_sum(double sum, double variance, double unseen_weight);

/// An unbiased estimate, whose variance is in inverse proportion to its size.
struct Replicate {
    double value;
    double size;
};

/// Returns Student's interval for the mean of independent replicates, of which there must be a dozen or more.
/// It is made on a logarithmic scale, since replicates of a small probability are skewed.
Interval mean_of(std::span<const Replicate> replicates);

/// Returns the sum of two independent estimates.
Interval sum_of(const Interval& a, const Interval& b);

/// Returns the ratio of two independent estimates. The denominator must be far more precise than its size.
Interval ratio(const Interval& numerator, const Interval& denominator);

}  // namespace hugrun::estimation
