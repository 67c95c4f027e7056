#include "runtime/noise/sampler.hpp"

#include <set>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

constexpr std::uint32_t kLanes = 20'000;

/// A sampler on two qubits, with no processor around it.
struct Bench {
    explicit Bench(const Noise& noise) : options{.noise = noise} {
        group.start(0, kLanes);
        sampler.start();
        for (const Qubit qubit : {0, 1}) frames.clear(qubit);
    }

    void run_noise_of_cx() {
        const Operation cx{&gate_of(GateId::CX), {0, 1}};
        sampler.before(cx, 1000);
        sampler.after(cx, 1000);
    }

    /// Returns all that has happened to a lane, as one fault.
    Fault effect(lanes::Lane lane) {
        const auto bit = [lane](const Word* row) { return (row[lane / 64] >> lane % 64 & 1) != 0; };
        Fault found;
        for (const Qubit qubit : {0, 1}) {
            found.paulis[qubit] = pauli_of(bit(frames.x(qubit)), bit(frames.z(qubit)));
            found.leaks[qubit] = sampler.has_leakage() && bit(frames.leaked(qubit));
        }
        return found;
    }

    SimulationOptions options;
    lanes::Pool pool;
    lanes::Lanes group{pool};
    lanes::Draws draws{group, 3};
    Frames frames{group};
    Clocks clocks;
    Handles qubits;
    FaultSampler sampler{options, group, draws, frames, clocks, qubits};
};

/// Notes the faults of one run, and gives them to another.
struct Recording final : FaultObserver, FaultScript {
    void struck(const Site& site, std::span<const Strike> found) override {
        REQUIRE(by_position.try_emplace(site.position, found.begin(), found.end()).second);
    }
    std::span<const Strike> strikes(const Site& site) override { return by_position.at(site.position); }

    std::map<Word, std::vector<Strike>> by_position;
};

}  // namespace

TEST_CASE("a channel picks each fault for its share of the choices") {
    const Channel channel = GENERATE(Channel::depolarizing(1, 0.3), Channel::depolarizing(2, 1),
                                     Channel::pauli(0.1, 0, 0.025), Channel::leakage(0.5));
    constexpr std::uint32_t kSteps = 1 << 12;
    std::map<Fault, double> picked;
    for (std::uint32_t step = 0; step < kSteps; ++step) picked[channel.pick(step << 20)] += 1.0 / kSteps;
    REQUIRE(picked.size() == channel.terms().size());
    for (const auto& [fault, probability] : channel.terms())
        CHECK(std::abs(picked[fault] - probability / channel.probability()) <= 1.0 / kSteps);
    CHECK(channel.pick(UINT32_MAX) == channel.terms().back().fault);
}

TEST_CASE("a channel with no probability is empty, and equal channels compare equal") {
    CHECK(!Channel::pauli(0, 0, 0));
    CHECK(!Channel::depolarizing(2, 0));
    CHECK(Channel::pauli(0.1, 0, 0) == Channel(1, {{{{Pauli::X}}, 0.1}}));
    CHECK(Channel::pauli(0.1, 0, 0) != Channel::pauli(0, 0.1, 0));
}

TEST_CASE("the sampler gives each of the 15 pairs its probability") {
    Bench bench({.p_2q = 0.3});
    bench.run_noise_of_cx();
    std::array<std::size_t, 16> counts = {};
    for (lanes::Lane lane = 0; lane < kLanes; ++lane) ++counts[bench.effect(lane).pauli_code()];
    for (unsigned code = 0; code < 16; ++code)
        CHECK(is_plausible(counts[code], kLanes, code == 0 ? 0.7 : 0.02));
}

TEST_CASE("an observer changes nothing, and a script of what it saw gives the same faults") {
    const Noise noise{.p_1q = 0.05, .p_2q = 0.1, .p_leak = 0.02};
    Bench plain(noise);
    Bench observed(noise);
    Bench scripted(noise);
    Recording recording;
    observed.sampler.observer = &recording;
    scripted.sampler.script = &recording;
    for (Bench* const bench : {&plain, &observed, &scripted}) bench->run_noise_of_cx();
    std::set<Fault> seen;
    std::size_t differing = 0;
    for (lanes::Lane lane = 0; lane < kLanes; ++lane) {
        const Fault effect = plain.effect(lane);
        seen.insert(effect);
        differing += effect != observed.effect(lane) || effect != scripted.effect(lane) ? 1 : 0;
    }
    CHECK(differing == 0);
    CHECK(seen.size() > 32);
}

}  // namespace hugrun::test
