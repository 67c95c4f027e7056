// What only the stand-in driver can show of the state vector on CUDA.

#include <sys/mman.h>

#include <cstring>
#include <set>

#include "runtime/cuda/fallbacks.hpp"
#include "runtime/states/vector/cuda/block_program.hpp"
#include "runtime/states/vector/cuda/gpu_amplitudes.hpp"
#include "runtime/states/vector/placement.hpp"
#include "tests/runtime/cuda/stand_in/state_kernels.hpp"
#include "tests/runtime/cuda/support.hpp"
#include "tests/runtime/quantum/comparison.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
/// What is not for states: the reserve, twice, and the scratch memory.
constexpr std::size_t kOverhead = 2 * Gpu::kReserve + Gpu::kScratchBytes;

bool has_launched() { return std::ranges::count(stand_in().calls, "cuLaunchKernel") > 0; }

void spread(StateVector& state, Qubit qubits) {
    state.grow(qubits);
    for (Qubit qubit = 0; qubit < qubits; ++qubit) state.apply(gate_of(GateId::H).matrix(nullptr), qubit);
    state.flush();
}

/// Each round puts all the qubits in superposition, and measures one.
void build_rounds(RegionBuilder& body, unsigned count, unsigned rounds) {
    Wires qubits;
    for (unsigned i = 0; i < count; ++i) qubits.push_back(gate(body, "QAlloc", {}));
    for (unsigned round = 0; round < rounds; ++round) {
        for (Wire& qubit : qubits) qubit = gate(body, "H", {gate(body, "T", {gate(body, "V", {qubit})})});
        for (unsigned i = 1; i < count; ++i) {
            const Added pair = body.add("tket.quantum.CX", {qubits[i - 1], qubits[i]});
            qubits[i - 1] = pair[0];
            qubits[i] = pair[1];
        }
        const Added measured = body.add("tket.quantum.Measure", {qubits.back()});
        qubits.back() = measured[0];
        output(body, "m", measured[1]);
    }
    for (const Wire qubit : qubits) output(body, "bit", measure(body, qubit));
    body.finish();
}

std::vector<std::string> shots_on(const Program& program, Device device, std::uint32_t count) {
    std::vector<std::string> texts;
    for (const Shot& shot : program.run({.shots = count,
                            .seed = 1,
                            .threads = 1,
                            .simulation = {.simulator = Simulator::StateVector, .device = device},
                            .group_size = count}))
        texts.push_back(to_json(shot));
    return texts;
}

template <class Real>
void check_stages(const std::vector<Step>& steps, unsigned bits) {
    constexpr unsigned kBanks = 128 / sizeof(device::Complex<Real>);
    constexpr TileShape kShape = BlockProgram<Real>::kShape;
    for (const Pass& pass : plan_passes(steps, bits, kShape)) {
        const BlockProgram<Real> program(pass);
        CHECK(program.ops.size() == pass.steps.size());
        for (const device::Stage& stage : program.stages) {
            CHECK(std::accumulate(stage.bits, std::end(stage.bits), device::Word{0}) == pass.local);
            std::set<unsigned> banks = {0};
            for (unsigned i = 0; 1U << i < kBanks; ++i) {
                for (const unsigned bank : std::set(banks)) banks.insert(bank ^ stage.places[i] % kBanks);
            }
            CHECK(banks.size() == kBanks);
        }
        for (unsigned i = 0; i < kShape.run_bits; ++i)
            CHECK((program.stages.front().bits[i] == 1U << i && program.stages.back().bits[i] == 1U << i));
    }
}

}  // namespace

TEST_CASE("NVRTC compiles the state vector's kernels for sm_90, with their amplitudes in registers",
          "[state]") {
    const cuda::Compilation compiled =
        compile_state_kernels(GENERATE(Precision::Double, Precision::Single), 90);
    CAPTURE(compiled.log);
    REQUIRE(compiled.code);
    CHECK(mentions(*compiled.code, "sm_90"));
    CHECK_FALSE(mentions(compiled.log, "warning"));
    // A few words may spill, but a thread's amplitudes would take 128 bytes or more.
    int kernels = 0;
    for (std::size_t at = 0; (at = compiled.log.find(" bytes stack frame", at + 1)) != std::string::npos;
         ++kernels)
        CHECK(std::stoi(compiled.log.substr(compiled.log.rfind(' ', at - 1))) <= 32);
    CHECK(kernels == 4);
}

TEST_CASE("a block reads and writes whole runs of the state, and its threads never share a bank", "[state]") {
    constexpr unsigned kBits = 32;
    std::mt19937 random(1);
    Fusion fusion;
    for (int i = 0; i < 600; ++i) {
        const unsigned target = random() % kBits;
        fusion.add(gate_of(GateId::V).matrix(nullptr), 1U << target,
                   i % 2 == 0 ? 0 : 1U << (target + 1 + random() % (kBits - 1)) % kBits);
    }
    const std::vector<Step> steps = fusion.take(true);
    check_stages<double>(steps, kBits);
    check_stages<float>(steps, kBits);
}

TEST_CASE("a block finds its tile in a state whose indices pass 32 bits", "[state]") {
    // Only the tile's pages are ever touched.
    constexpr unsigned kBits = 34;
    constexpr std::size_t kBytes = sizeof(Complex) << kBits;
    constexpr std::uint64_t kLocal = 0x3'1402'308f;
    constexpr std::uint64_t kFirst = 0xa1c1'4a50 & ~kLocal;
    void* const memory =
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, kBytes, MADV_NOHUGEPAGE);
    // The segments lie in reverse order.
    const auto amplitude = [&](std::uint64_t index) -> Complex& {
        const std::uint64_t start = index < 4096 ? 0 : std::bit_floor(index);
        return static_cast<Complex*>(
            memory)[kBytes / sizeof(Complex) - std::max<std::uint64_t>(2 * start, 4096) + index - start];
    };
    device::RunPass work{.local = kLocal};
    for (unsigned segment = 0; segment <= kBits - device::kTileBits; ++segment)
        work.state.addresses[segment] =
            std::bit_cast<device::Word>(&amplitude(segment == 0 ? 0 : std::uint64_t{2048} << segment));

    amplitude(kFirst) = 1;
    DenseState reference(device::kTileBits);
    Fusion fusion;
    std::mt19937 random(2);
    for (unsigned i = 0; i < 120; ++i) {
        const std::uint64_t target = i % device::kTileBits;
        const std::uint64_t control = i / device::kTileBits % 2 == 0 ? 0
                                                                     : std::uint64_t{1} << random() % kBits &
                                                                           ~deposit(1U << target, kLocal);
        const Dense matrix = textbook(control == 0 || i % 3 == 0 ? "Ry"
                                      : i % 3 == 1               ? "T"
                                                                 : "X",
                                      0.2 + 0.003 * i, 0);
        fusion.add({matrix[0][0], matrix[0][1], matrix[1][0], matrix[1][1]}, deposit(1U << target, kLocal),
                   control);
        if ((control & ~kFirst) == 0) reference.apply(matrix, {&target, 1});
        if ((control & kLocal) != 0)
            reference.apply(controlled(matrix), std::array<std::uint64_t, 2>{
                                                    std::bit_width(compress(control, kLocal)) - 1, target});
    }
    const BlockProgram<double> program({kLocal, fusion.take(false)});
    work.stages = std::bit_cast<device::Word>(program.stages.data());
    work.ops = std::bit_cast<device::Word>(program.ops.data());
    work.twiddles = std::bit_cast<device::Word>(program.twiddles.data());
    work.stage_count = program.stages.size();
    work.scale = program.scale;
    StandIn::Launch launch{0,
                           {1U << (kBits - device::kTileBits)},
                           {device::kThreads},
                           std::vector<std::uint64_t>(sizeof work / 8),
                           65'536};
    std::memcpy(launch.parameter.data(), &work, sizeof work);
    CHECK(find_state_kernel("hugrun_run_pass_double")->run(launch, compress(kFirst, ~kLocal)));

    // The last phases were left behind.
    double worst = 0;
    for (std::uint64_t i = 0; i < reference.amplitudes.size(); ++i)
        worst = std::max(worst, std::abs(std::abs(amplitude(kFirst | deposit(i, kLocal))) -
                                         std::abs(reference.amplitudes[i])));
    CHECK(worst < 1e-14);
    munmap(memory, kBytes);
}

TEST_CASE("auto starts the driver only once the GPU would have made up for that", "[state]") {
    const Driver driver;
    const auto flushes_until_moved = [](unsigned threads, unsigned qubits, std::size_t steps) {
        stand_in().calls.clear();
        const VectorSettings settings{.device = Device::Auto, .threads = threads};
        const HostAmplitudes few(settings, 256);
        for (int flushes = 1; flushes <= 1000; ++flushes) {
            if (Placement::of(settings).prefers_gpu(few, std::size_t{1} << qubits, steps)) return flushes;
            if (!stand_in().calls.empty()) FAIL("the driver was started");
        }
        return 0;
    };
    CHECK(flushes_until_moved(1, 19, 1000) == 0);
    CHECK(flushes_until_moved(1, 20, 100) > 4);
    CHECK(flushes_until_moved(1, 24, 500) == 1);
    CHECK(flushes_until_moved(64, 24, 500) > 4);
    CHECK(flushes_until_moved(64, 30, 500) == 1);
}

TEST_CASE("under auto a state moves to the GPU, and back when it is too large or too small for that",
          "[state]") {
    const Driver driver({.memory = kOverhead + 16 * kMebibyte});
    const std::deque<VectorSettings> setups = {{.device = Device::Auto}};
    // After this there is no start to make up for.
    CHECK(Placement::of(setups[0]).prefers_gpu(HostAmplitudes(setups[0], 256), kMebibyte, 10'000));
    StateVector state(setups[0]);
    spread(state, 20);
    CHECK(has_launched());
    CHECK(stand_in().most_allocated == 16 * kMebibyte + Gpu::kScratchBytes);

    StateVector larger = state;
    SECTION("too large") {
        state = StateVector(setups[0]);
        stand_in().calls.clear();
        spread(larger, 21);
        CHECK_FALSE(has_launched());
        larger.make_readable();
        CHECK(std::abs(std::norm(larger.amplitude(kMebibyte)) - 0.5) < 1e-12);
    }
    SECTION("too small") {
        for (Qubit qubit = 0; qubit < 20; ++qubit) {
            if (qubit == 8) stand_in().calls.clear();
            const auto [zero, one] = state.weights(qubit);
            CHECK(std::abs(zero / one - 1) < 1e-12);
            state.collapse(qubit, qubit % 3 == 0);
        }
        CHECK_FALSE(has_launched());
    }
}

TEST_CASE("without a GPU, auto stays on the host and cuda fails", "[state]") {
    const Driver driver({.failing_call = 0});
    const VectorSettings automatic{.device = Device::Auto};
    for (int i = 0; i < 2; ++i)
        CHECK_FALSE(
            Placement::of(automatic).prefers_gpu(HostAmplitudes(automatic, 256), 16 * kMebibyte, 10'000));
    CHECK(stand_in().calls == std::vector<std::string>{"cuInit"});
    stand_in().calls.clear();
    const VectorSettings insisting{.device = Device::Cuda};
    CHECK(error_of([&] { const StateVector state(insisting); }).code() == Code::DeviceUnavailable);
}

TEST_CASE("under auto a card that cannot serve leaves states on the host, and says why", "[state]") {
    const auto [stand_in_settings, reason] = GENERATE(table<StandIn, std::string>({
        {{.cards = {35}}, "sm_35) is too old"},
        {{.results = {{"cuModuleLoadData", 999}}}, "cuModuleLoadData gave"},
        {{.most_shared_bytes = 48 << 10}, "asks for 65536 bytes of dynamic shared memory"},
        {{.memory = kOverhead + kMebibyte}, "the GPU has too little free memory"},
        // A machine with no card is not worth a note.
        {{.results = {{"cuInit", 100}}}, ""},
    }));
    const Driver driver(stand_in_settings);
    detail::Fallbacks fallbacks;
    const VectorSettings vectors{.device = {.fallbacks = &fallbacks}};
    CHECK_FALSE(Placement::of(vectors).prefers_gpu(HostAmplitudes(vectors, 256), 16 * kMebibyte, 10'000));
    const std::vector<std::string> notes = fallbacks.take();
    REQUIRE(notes.size() == (reason.empty() ? 0 : 1));
    for (const std::string& note : notes) CHECK(mentions(note, reason));
}

TEST_CASE("under auto a state stays on the host when something else has filled the card", "[state]") {
    const Driver driver;
    const VectorSettings settings{.device = Device::Auto};
    const HostAmplitudes few(settings, 256);
    CHECK(Placement::of(settings).prefers_gpu(few, 16 * kMebibyte, 10'000));
    stand_in().memory = kOverhead + 128 * kMebibyte;
    CHECK_FALSE(Placement::of(settings).prefers_gpu(few, 16 * kMebibyte, 10'000));
}

TEST_CASE("a run says once that its state vector has stayed on the host", "[state]") {
    const Driver driver({.cards = {35}});
    Main main;
    build_rounds(main.body, 23, 3);
    const Program program(main.graph);
    const auto notes = [&] { return program.run({.threads = 1}, [](const Shot& /*shot*/) {}).notes; };
    CHECK(notes() ==
          std::vector<std::string>{"state vectors stay on the host, since card 0 (Stand-in A, sm_35) "
                                   "is too old: hugrun needs sm_70 or later"});
    CHECK(notes().empty());
}

TEST_CASE("a state vector goes to the card that is chosen, and the caller's context stays", "[state]") {
    const Driver driver({.cards = {80, 90}});
    Main main;
    build_rounds(main.body, 13, 2);
    const Program program(main.graph);
    const CallersContext context(0);
    CHECK(shots_on(program, Device::cuda(1), 2) == shots_on(program, Device::Cpu, 2));
    CHECK(current_contexts() == std::vector{0});
    CHECK(stand_in().launches_by_card.size() == 1);
    CHECK(stand_in().launches_by_card[1] > 0);
}

TEST_CASE("a state that the GPU cannot hold is refused, with what would help", "[state]") {
    const Driver driver({.memory = kOverhead + 1024 * kMebibyte});
    const VectorSettings settings{.device = Device::Cuda};
    StateVector state(settings);
    const std::string message = error_of([&] { spread(state, 40); }).what();
    CHECK(mentions(message,
                   "27 qubits in superposition need 2 GiB, but there are only 1 GiB on the GPU; use the "
                   "device cpu; use single precision"));
    CHECK(stand_in().most_allocated == Gpu::kScratchBytes);
}

TEST_CASE(
    "one state takes no more of the GPU than its amplitudes, and shots whose states do not fit together run "
    "again",
    "[state]") {
    constexpr std::size_t kState = 16 << 16;
    Main main;
    build_rounds(main.body, 16, 3);
    const Program program(main.graph);
    const std::vector<std::string> expected = shots_on(program, Device::Cpu, 4);
    const auto most_allocated = [&](std::uint32_t shots, std::size_t room) {
        const Driver driver({.memory = kOverhead + kState});
        // Something else takes memory once the run has started.
        stand_in().on_launch = [&] { stand_in().memory = Gpu::kReserve + Gpu::kScratchBytes + room; };
        CHECK(shots_on(program, Device::Cuda, shots) ==
              std::vector(expected.begin(), expected.begin() + shots));
        return stand_in().most_allocated - Gpu::kScratchBytes;
    };
    CHECK(most_allocated(1, 100 * kState) <= kState * 11 / 10);
    CHECK(most_allocated(4, 100 * kState) > kState * 11 / 10);
    CHECK(most_allocated(4, kState * 11 / 10) <= kState * 11 / 10);
}

TEST_CASE("a failure at any call for a state is reported and leaks nothing", "[state]") {
    Main main;
    build_rounds(main.body, 12, 1);
    const Program program(main.graph);
    const std::vector<std::string> calls = [&] {
        const Driver driver;
        shots_on(program, Device::Cuda, 1);
        return stand_in().calls;
    }();
    const auto last_copy =
        std::find(calls.rbegin(), calls.rend(), "cuMemcpyDtoHAsync").base() - calls.begin();
    for (std::ptrdiff_t i = 0; i <= last_copy; ++i) {
        CAPTURE(i, calls[i]);
        const Driver driver({.failing_call = static_cast<std::size_t>(i)});
        CHECK(mentions(shots_on(program, Device::Cuda, 1).at(0),
                       calls[i] + " gave CUDA_ERROR_UNKNOWN (injected)"));
    }
}

}  // namespace hugrun::test
