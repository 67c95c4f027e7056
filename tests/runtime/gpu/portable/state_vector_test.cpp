// Every back end of the state vector, in both precisions, against dense linear algebra.

#include "tests/runtime/gpu/calls.hpp"
#include "tests/runtime/quantum/comparison.hpp"

namespace hugrun::test {
namespace {

using quantum::VectorSettings;

/// The host has one for each instruction set. Its tiles are small, so that a few qubits take several passes.
std::deque<VectorSettings> all_setups() {
    process_cache();
    expect_modules({}, false);
    std::deque<VectorSettings> setups;
    for (const Precision precision : {Precision::Double, Precision::Single}) {
        for (const Device device : devices()) {
            if (device == Device::Cuda) {
                setups.push_back({precision, device});
                continue;
            }
            for (const quantum::Kernels& kernels : quantum::available_kernels())
                setups.push_back({.precision = precision, .kernels = &kernels, .tile_bytes = 4096});
        }
    }
    return setups;
}

/// Layers of rotations and entangling gates. After each, a qubit is measured, a module turns the outcome into
/// a number, and that into the next angles.
void build_feedback(GpuProgram& program, unsigned count) {
    RegionBuilder& body = program.body;
    Wire context = program.open();
    Wire number = integer(body, 1);
    Wires qubits;
    for (unsigned i = 0; i < count; ++i) qubits.push_back(gate(body, "QAlloc", {}));
    for (unsigned layer = 0; layer < 2; ++layer) {
        const Wire turns = body.add("arithmetic.conversions.convert_s", {number}, {Term::nat(6)})[0];
        for (unsigned i = 0; i < count; ++i) {
            const Wire scaled =
                body.add("arithmetic.float.fmul", {turns, body.load(Constant::float64(0.31 + 0.013 * i))})[0];
            qubits[i] = gate(body, "Ry",
                             {qubits[i], body.add("tket.rotation.from_halfturns_unchecked", {scaled})[0]});
        }
        for (unsigned i = 0; i < count; ++i) {
            const unsigned other = (i + 3 + layer) % count;
            const Added pair =
                body.add(i % 2 == 0 ? "tket.quantum.CX" : "tket.quantum.CZ", {qubits[i], qubits[other]});
            qubits[i] = pair[0];
            qubits[other] = pair[1];
        }
        const Added measured = body.add("tket.quantum.Measure", {qubits[layer]});
        qubits[layer] = measured[0];
        const Wire bit = body.add("arithmetic.conversions.ifrombool", {measured[1]})[0];
        const Wire step = body.add("arithmetic.int.iwiden_u", {bit}, {Term::nat(0), Term::nat(6)})[0];
        number = program.call(context, "bump", {step}, {types::integer()})[0];
        output(body, "number", number);
    }
    program.dispose(context);
    const Wire array =
        body.add("collections.array.new_array", {qubits[5]}, {Term::nat(1), types::qubit()})[0];
    const Wire shown = body.add("tket.debug.StateResult", {array}, {Term::string("one"), Term::nat(1)})[0];
    qubits[5] = body.add("collections.array.unpack", {shown}, {Term::nat(1), types::qubit()})[0];
    for (const Wire qubit : qubits) output(body, "bit", measure(body, qubit));
    body.finish();
}

void flatten(const Datum& datum, std::vector<double>& numbers) {
    std::visit(
        [&]<class Value>(const Value& value) {
            if constexpr (std::is_arithmetic_v<Value>) numbers.push_back(static_cast<double>(value));
            if constexpr (std::is_same_v<Value, Datum::List>) {
                for (const Datum& item : value) flatten(item, numbers);
            }
        },
        datum.value);
}

}  // namespace

TEST_CASE("every back end agrees with dense linear algebra on random circuits", "[state]") {
    const std::deque<VectorSettings> setups = all_setups();
    for (unsigned seed = 0; seed < 48; ++seed) {
        // A GPU takes a state from 12 qubits on, and needs more than one pass from 13.
        const unsigned qubits = seed < 36 ? 4 + seed % 9 : 13 + seed % 3;
        CAPTURE(seed, qubits);
        Comparison comparison(setups, qubits, seed);
        if (seed % 4 != 0) comparison.spread();
        for (int step = 0; step < 120; ++step)
            seed % 8 < 4 ? comparison.apply_any_gate() : comparison.apply_any_pattern();
        comparison.check();
    }
    expect_modules({}, false);
}

TEST_CASE("every back end does a Fourier transform, and goes on after its state was read", "[state]") {
    constexpr unsigned kQubits = 14;
    const std::deque<VectorSettings> setups = all_setups();
    Comparison comparison(setups, kQubits, 1);
    comparison.spread();
    comparison.check();
    for (unsigned target = 0; target < kQubits; ++target) {
        comparison.apply(textbook("H", 0, 0), {target});
        for (unsigned control = target + 1; control < kQubits; ++control)
            comparison.apply({{1, 0}, {0, std::polar(1.0, kPi / (1 << (control - target)))}},
                             {control, target});
    }
    comparison.check();
}

TEST_CASE("on every back end, copies of a state go their own ways after measurements", "[state]") {
    constexpr unsigned kQubits = 15;
    const std::deque<VectorSettings> setups = all_setups();
    Comparison comparison(setups, kQubits, 2);
    comparison.spread();
    for (int step = 0; step < 40; ++step) comparison.apply_any_pattern();
    // The lowest bit and the highest leave a vector in different ways.
    for (const std::uint64_t qubit : {0, 14, 1, 7, 2, 13}) {
        Comparison copy = comparison;
        copy.measure(qubit, 0.99);
        comparison.measure(qubit, 0.01);
        for (int step = 0; step < 3; ++step) copy.apply_any_pattern();
        copy.check();
    }
    comparison.check();
}

TEST_CASE("every back end sums the weights of several bits in several subspaces", "[state]") {
    constexpr unsigned kQubits = 16;
    const std::deque<VectorSettings> setups = all_setups();
    Comparison comparison(setups, kQubits, 3);
    for (unsigned qubit = 0; qubit < kQubits; ++qubit)
        comparison.apply(textbook("Ry", 0.3 + 0.02 * qubit, 0), {qubit});
    for (const auto& [fixed, bases, bits] :
         {std::tuple<std::uint64_t, std::vector<std::uint64_t>, std::uint64_t>{
              0x8001, {1, 0x8000, 0x8001}, 0x7ffe},
          {0x0110, {0x0100, 0}, 0x4005}}) {
        std::vector<double> expected(bases.size() << std::popcount(bits));
        for (std::uint64_t index = 0; index < 1U << kQubits; ++index) {
            const std::size_t subspace = std::ranges::find(bases, index & fixed) - bases.begin();
            if (subspace < bases.size())
                expected[subspace << std::popcount(bits) | quantum::compress(index, bits)] +=
                    std::norm(comparison.reference.amplitudes[index]);
        }
        for (quantum::StateVector& state : comparison.states) {
            state.flush();
            const std::vector<double> found = state.marginals(fixed, bases, bits);
            CHECK(std::ranges::equal(found, expected,
                                     [](double a, double b) { return std::abs(a - b) <= 1e-4 * b; }));
        }
    }
}

TEST_CASE("a GPU's state gives the host's shots, with module calls, noise, replays and state outputs",
          "[state]") {
    constexpr unsigned kQubits = 13;
    GpuProgram program(kCounter);
    build_feedback(program, kQubits);
    const Device device = GENERATE(from_range(devices()));
    const Program loaded = program.load(device);
    const auto whole_state = [](std::span<const std::uint64_t>, std::span<const Complex> amplitudes) {
        Datum::List some;
        for (std::size_t i = 0; i < amplitudes.size(); i += 37) some.push_back({amplitudes[i].real()});
        return Datum{some};
    };
    const SimulationOptions simulations[] = {
        {},
        {.noise = {.p_1q = 0.01, .p_2q = 0.03, .p_meas = 0.05, .p_init = 0.02}},
        {.platform = Platform::Sol, .noise = {.p_leak = 0.002}},
        {.replay = Replay{{true, false, true}, true}},
        {.output_state = whole_state},
    };
    for (const SimulationOptions& simulation : simulations) {
        CAPTURE(&simulation - simulations);
        const auto numbers_on = [&](Device where, std::uint32_t group_size) {
            RunOptions options{
                .shots = 6, .seed = 3, .threads = 2, .simulation = simulation, .group_size = group_size};
            options.simulation.device = where;
            std::vector<double> numbers;
            for (const Shot& shot : loaded.run(options)) {
                REQUIRE(shot.message == "");  // NOLINT(readability-container-size-empty): it shows the text.
                for (const auto& output : shot.outputs) flatten(output.datum, numbers);
            }
            return numbers;
        };
        const std::vector<double> expected = numbers_on(Device::Cpu, 1);
        CHECK(expected.size() > 6 * (kQubits + 2));
        CHECK(std::ranges::equal(numbers_on(device, 6), expected,
                                 [](double a, double b) { return std::abs(a - b) < 1e-12; }));
    }
    expect_modules({}, false);
}

}  // namespace hugrun::test
