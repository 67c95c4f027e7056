#pragma once

#include <random>

#include "runtime/decoders/belief_cpu.hpp"
#include "runtime/decoders/belief_cuda.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

/// A random problem, and syndromes of it. The last two may have no explanation.
struct RandomCode {
    RandomCode(const decoders::Schedule& schedule, unsigned detectors, unsigned faults, std::size_t shots)
        : model(make(schedule, detectors, faults)), syndromes(shots, detectors) {
        for (std::size_t shot = 1; shot < shots; ++shot) {
            for (decoders::Index fault = 0; fault < faults; ++fault) {
                if (uniform(0, 1) < model.problem.priors[fault])
                    model.problem.detectors_of.add_rows_to(syndromes[shot], {&fault, 1});
            }
            if (shot + 2 >= shots) decoders::flip_bit(syndromes[shot], detectors - 1);
        }
    }

    decoders::Verdicts on(const decoders::Decoder& decoder) const {
        const StopFlag never = false;
        const decoders::Worker worker = decoder.start(never);
        // A worker is used again, for a larger batch.
        decoders::BitMatrix first = syndromes;
        first.resize(2);
        worker(first);
        return worker(syndromes);
    }

    /// Every processor must give what the plainest one does, and what converged must explain its syndrome.
    void check(const decoders::Decoder& decoder) const {
        const decoders::Verdicts expected = on(*belief_on_cpu(model, decoders::available_sweeps().back()));
        const decoders::Verdicts found = on(decoder);
        CHECK(found.faults == expected.faults);
        CHECK(found.converged == expected.converged);
        for (std::size_t shot = 0; shot < syndromes.rows(); ++shot) {
            decoders::BitMatrix left = syndromes;
            model.problem.detectors_of.add_rows_to(left[shot], found.faults[shot]);
            CHECK(decoders::is_zero(left[shot]) == (found.converged[shot] != 0));
        }
        CHECK(std::ranges::count(found.converged, 1) > 1);
        CHECK(std::ranges::count(found.converged, 0) > 1);
    }

    std::mt19937 random{7};
    decoders::BeliefModel model;
    decoders::BitMatrix syndromes;

  private:
    double uniform(double least, double most) { return std::uniform_real_distribution(least, most)(random); }

    decoders::BeliefModel make(const decoders::Schedule& schedule, unsigned detectors, unsigned faults) {
        decoders::Problem problem{{detectors}, {1}};
        decoders::BeliefSettings settings{schedule, {}};
        for (unsigned fault = 0; fault < faults; ++fault) {
            // No fault flips the last detector, and some flip none.
            decoders::Indices row(random() % 6);
            for (decoders::Index& detector : row) detector = random() % (detectors - 1);
            decoders::cancel_pairs(row);
            problem.detectors_of.add_row(row);
            problem.observables_of.add_row(decoders::Indices(fault % 2));
            problem.priors.push_back(uniform(0, 0.3 * detectors / faults));
        }
        for (unsigned i = 0; schedule.legs > 1 && i < schedule.legs * faults; ++i)
            settings.strengths.push_back(static_cast<float>(uniform(-0.2, 0.6)));
        return {std::move(problem), std::move(settings)};
    }
};

/// Between them, these reach all of the kernel's code.
inline constexpr decoders::Schedule kSchedules[] = {
    {.scale = 0, .clip = 8192, .first_iterations = 3, .osd = decoders::Osd::CombinationSweep, .osd_order = 5},
    {.is_sum_product = true,
     .clip = 20,
     .first_iterations = 2,
     .osd = decoders::Osd::Exhaustive,
     .osd_order = 4},
    {.scale = 0.9F,
     .clip = 8192,
     .first_iterations = 4,
     .iterations_per_check = 3,
     .osd = decoders::Osd::Zero,
     .orders_by_least = true},
    {.clip = 8192, .legs = 5, .first_iterations = 6, .iterations = 4, .solutions = 2},
};

}  // namespace hugrun::test
