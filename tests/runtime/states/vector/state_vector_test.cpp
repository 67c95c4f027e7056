// The comparison of every back end with dense linear algebra is in tests/runtime/gpu/portable.

#include "runtime/states/vector/plan.hpp"
#include "tests/runtime/quantum/comparison.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

/// The angle is for the gates that have one.
void add(Fusion& fusion, GateId id, unsigned target, std::uint64_t controls = 0) {
    const double angle = 0.3;
    fusion.add(gate_of(id).matrix(&angle), std::uint64_t{1} << target, controls);
}

}  // namespace

TEST_CASE("diagonal gates cost no step, nor do flips that cancel or stand beside rotations") {
    constexpr unsigned kQubits = 10;
    Fusion fusion;
    const auto rotate_all = [&] {
        for (unsigned qubit = 0; qubit < kQubits; ++qubit) add(fusion, GateId::Rx, qubit);
    };
    SECTION("a Fourier transform") {
        for (unsigned target = 0; target < kQubits; ++target) {
            add(fusion, GateId::H, target);
            for (unsigned control = target + 1; control < kQubits; ++control)
                add(fusion, GateId::Rz, target, 1U << control);
        }
        CHECK(fusion.take(false).size() == kQubits);
    }
    SECTION("Ising couplings written as CX, Rz, CX") {
        rotate_all();
        for (unsigned qubit = 1; qubit < kQubits; ++qubit) {
            add(fusion, GateId::X, qubit, 1U << (qubit - 1));
            add(fusion, GateId::Rz, qubit);
            add(fusion, GateId::X, qubit, 1U << (qubit - 1));
        }
        rotate_all();
        CHECK(fusion.take(false).size() == 2 * kQubits);
    }
    SECTION("CX between rotations") {
        rotate_all();
        for (unsigned qubit = 0; qubit < kQubits; qubit += 2) add(fusion, GateId::X, qubit, 2U << qubit);
        rotate_all();
        CHECK(fusion.take(false).size() == 2 * kQubits);
    }
}

TEST_CASE("a pass does many layers where gates join only neighbours") {
    constexpr unsigned kQubits = 24;
    Fusion fusion;
    for (unsigned layer = 0; layer < 20; ++layer) {
        for (unsigned qubit = 0; qubit < kQubits; ++qubit) add(fusion, GateId::Ry, qubit);
        for (unsigned qubit = layer % 2; qubit + 1 < kQubits; qubit += 2)
            add(fusion, GateId::Z, qubit, 2U << qubit);
    }
    const std::vector<Pass> passes = plan_passes(fusion.take(false), kQubits, {14, 5});
    std::size_t steps = 0;
    for (const Pass& pass : passes) {
        CHECK((std::popcount(pass.local) == 14 && pass.local % 32 == 31));
        CHECK(std::ranges::all_of(pass.steps,
                                  [&](const Step& step) { return (step.target & pass.local) != 0; }));
        steps += pass.steps.size();
    }
    // Nothing stands between the rotations of the two outer qubits in every other layer.
    CHECK(steps == 20 * kQubits - 2 * 9);
    CHECK(passes.size() <= 8);
}

TEST_CASE("a state that threads share is right, and the same to the bit for any number of them") {
    constexpr unsigned kQubits = 17;
    const std::deque<VectorSettings> setups = {{}, {.threads = 3}};
    Comparison comparison(setups, kQubits, 5);
    comparison.spread();
    for (const std::uint64_t qubit : {0, 16, 5}) {
        comparison.measure(qubit, 0.1);
        comparison.apply(textbook("H", 0, 0), {qubit});
        for (int step = 0; step < 8; ++step) comparison.apply_any_pattern();
    }
    comparison.check();
    std::size_t differing = 0;
    for (std::uint64_t i = 0; i < 1U << kQubits; ++i)
        differing += comparison.states[0].stored(i) != comparison.states[1].stored(i) ? 1 : 0;
    CHECK(differing == 0);
}

TEST_CASE("a long circuit is done in parts, and stays accurate") {
    const std::deque<VectorSettings> setups(1);
    Comparison comparison(setups, 8, 6);
    for (int step = 0; step < 6000; ++step) comparison.apply_any_pattern();
    comparison.check();
}

TEST_CASE("the vector grows and shrinks with the qubits in superposition") {
    const std::deque<VectorSettings> setups(1);
    Comparison comparison(setups, 5, 0);
    comparison.spread();
    StateVector& state = comparison.states[0];
    state.grow(1000);
    for (Qubit qubit = 5; qubit < 1000; ++qubit) state.apply({0, 1, 1, 0}, qubit);
    CHECK(state.amplitude_count() == 32);
    comparison.measure(1, 0.5);
    comparison.measure(3, 0.5);
    CHECK(state.amplitude_count() == 8);
    CHECK(state.known_value(700) == true);
}

TEST_CASE("a state that is too large is refused before any of it is allocated") {
    const VectorSettings settings;
    StateVector state(settings);
    state.grow(64);
    const std::size_t before = Buffer::total();
    Qubit count = 0;
    const Error error = error_of([&] {
        while (count < 64) state.apply(gate_of(GateId::H).matrix(nullptr), count++);
    });
    CHECK(Buffer::total() == before);
    CHECK(error.code() == Code::OutOfMemory);
    CHECK(count == std::bit_width(memory_limit() / 16));
    CHECK(mentions(error.what(), std::to_string(count) + " qubits in superposition need"));
    CHECK(mentions(error.what(), "use single precision"));
}

TEST_CASE("a buffer keeps its contents as it grows and shrinks") {
    Buffer buffer;
    std::size_t size = 0;
    for (const std::size_t pages : {1, 3, 1024, 1025, 16384, 2000, 16384, 2}) {
        buffer.resize(pages * 4096);
        std::size_t wrong = 0;
        for (std::size_t page = 0; page < pages; ++page) {
            std::size_t& word = buffer.data<std::size_t>()[512 * page];
            wrong += page < size && word != page + 1 ? 1 : 0;
            word = page + 1;
        }
        size = pages;
        CHECK(wrong == 0);
        CHECK(Buffer::total() <= 8 * pages * 4096);
    }
}

}  // namespace hugrun::test
