// The sizer on made-up programs, whose groups take a time that is computed and not measured.

#include "runtime/vm/sizer.hpp"

#include <cmath>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

/// A group of w shots takes `fixed + by_shot * w * (1 + w / crowded)` seconds, and a single shot `single`.
struct Costs {
    const char* name;
    double fixed;
    double by_shot;
    double crowded;
    double single;

    double of(double width) const {
        return width == 1 ? single : fixed + by_shot * width * (1 + width / crowded);
    }
    double of_run(double shots, double width) const {
        return std::ceil(shots / width) * of(std::min(width, shots));
    }
};

double seconds_by_default(const Costs& costs, std::uint64_t shots) {
    double now = 0;
    vm::Sizer sizer(static_cast<std::uint32_t>(std::min<std::uint64_t>(shots, 32768)), false,
                    [&] { return now; });
    for (std::uint64_t next = 0; next < shots;) {
        const vm::Task task = sizer.plan(next, shots - next, shots - next);
        const double whole = costs.of(task.size);
        // A group finds out in a few milliseconds that narrower ones would do as well.
        const bool is_pointless = 16 * costs.of(std::ceil(task.size / 16.0)) < 0.7 * whole ||
                                  task.size * costs.single < 0.7 * whole;
        const double limit = task.time_limit.seconds > 0                      ? task.time_limit.seconds
                             : task.time_limit.is_self_judged && is_pointless ? 2e-3
                                                                              : whole;
        const double took = std::min(whole, limit);
        const bool has_finished = took == whole;
        now += took;
        next += has_finished ? task.size : 0;
        const vm::Outcome outcome{
            .kind = has_finished ? vm::Outcome::Kind::Finished : vm::Outcome::Kind::TooSlow,
            .is_work_shared = task.size > 1 && costs.fixed > whole / 2};
        sizer.record(task, outcome,
                     std::chrono::duration_cast<vm::Clock::duration>(std::chrono::duration<double>(took)),
                     shots - next);
    }
    return now;
}

TEST_CASE("the chosen widths cost at most twice what the best fixed one does") {
    const Costs costs = GENERATE(Costs{"a large tableau", 0.4, 1e-7, 1e9, 0.4},
                                 Costs{"a surface code", 1e-4, 4e-8, 1e9, 5e-5},
                                 Costs{"slow single shots and long groups", 2e-3, 1e-5, 1e9, 2e-3},
                                 Costs{"a state for each shot", 0, 1e-4, 1e9, 8e-5},
                                 Costs{"classical branches", 1e-5, 2e-5, 1e4, 2e-6},
                                 Costs{"sides that crowd each other", 1e-3, 1e-5, 200, 1e-3},
                                 Costs{"columns that leave the cache", 1e-4, 1e-6, 8000, 2e-5});
    const std::uint64_t shots = GENERATE(2, 100, 1000, 33'000, 100'000, 1'000'000);
    CAPTURE(costs.name, shots);
    double best = INFINITY;
    for (std::uint32_t width = 1; width <= 32768; width *= 2)
        best = std::min(best, costs.of_run(static_cast<double>(shots), width));
    CHECK(seconds_by_default(costs, shots) <= 2 * best + 5e-3);
}

TEST_CASE("one long shot among the first does not make single shots look slow") {
    // One shot in 97 takes a millisecond alone, and seven in a group. The others take next to nothing.
    constexpr std::uint64_t kShots = 20'000;
    const std::uint64_t long_shot = GENERATE(0, 1, 5, 40, 96);
    CAPTURE(long_shot);
    const auto long_shots_before = [&](std::uint64_t end) -> std::uint64_t {
        return (end + 96 - long_shot) / 97;
    };
    double now = 0;
    vm::Sizer sizer(kShots, false, [&] { return now; });
    for (std::uint64_t next = 0; next < kShots;) {
        const vm::Task task = sizer.plan(next, kShots - next, kShots - next);
        const auto count = static_cast<double>(long_shots_before(next + task.size) - long_shots_before(next));
        const double whole = 3e-7 * task.size + count * (task.size == 1 ? 1e-3 : 7e-3);
        const double limit = task.time_limit.seconds > 0      ? task.time_limit.seconds
                             : task.time_limit.is_self_judged ? 1.2e-3
                                                              : whole;
        const double took = std::min(whole, limit);
        now += took;
        next += took == whole ? task.size : 0;
        sizer.record(task, {.kind = took == whole ? vm::Outcome::Kind::Finished : vm::Outcome::Kind::TooSlow},
                     std::chrono::duration_cast<vm::Clock::duration>(std::chrono::duration<double>(took)),
                     kShots - next);
    }
    CHECK(now <= 2 * (3e-7 * kShots + 1e-3 * static_cast<double>(long_shots_before(kShots))));
}

TEST_CASE("shots that return many values each run in narrower groups") {
    Main main(Row(600, types::boolean()));
    Wires bits;
    while (bits.size() < 600) bits.push_back(coin(main.body));
    main.body.finish(bits);
    const Program program(main.graph);
    const RunOptions wide = {.shots = 3000, .seed = 1, .group_size = 3000};
    CHECK(program.run_batches(wide, [](const Batch&) {}).largest_group <= 1024);
    CHECK((program.run(wide) == program.run({.shots = 3000, .seed = 1, .group_size = 500})));
}

TEST_CASE("a slow group whose shots share their work is not given up") {
    constexpr int kQubits = 1000;
    Main main;
    Wires qubits = {gate(main.body, "H", {gate(main.body, "QAlloc", {})})};
    output(main.body, "first", coin(main.body));
    while (qubits.size() < kQubits) {
        const Added pair = main.body.add("tket.quantum.CX", {qubits.back(), gate(main.body, "QAlloc", {})});
        qubits.back() = pair[0];
        qubits.push_back(pair[1]);
    }
    for (const Wire qubit : qubits) measure(main.body, gate(main.body, "H", {qubit}));
    main.body.finish();
    const RunSummary summary =
        Program(main.graph).run_batches({.shots = 1000, .seed = 1}, [](const Batch&) {});
    CHECK(summary.largest_group == 1000);
}

}  // namespace
}  // namespace hugrun::test
