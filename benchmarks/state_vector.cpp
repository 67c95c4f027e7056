// A dense circuit on the GPU, against a pass over the state at full bandwidth for each gate. The passes
// that hugrun plans are counted without a GPU too.

#include <fmt/core.h>

#include <fstream>

#include "benchmarks/timing.hpp"
#include "hugrun/graph/package.hpp"
#include "hugrun/runtime/program.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/states/vector/cuda/block_program.hpp"

namespace hugrun::quantum {
namespace {

constexpr unsigned kQubits = 30;

/// Returns the number of gates. A line of the file has a gate's name, its qubits and its angles.
std::size_t count_passes(const std::string& path) {
    std::ifstream file(path);
    Fusion fusion;
    std::size_t gates = 0;
    for (std::string name; file >> name; ++gates) {
        Operation operation{&*std::ranges::find(quantum::gates(), name, &Gate::name)};
        for (unsigned i = 0; i < operation.gate->qubits; ++i) file >> operation.qubits[i];
        for (unsigned i = 0; i < operation.gate->angles; ++i) file >> operation.angles[i];
        Factors factors;
        factorise(operation, factors);
        for (const auto& [matrix, target, controls] : factors)
            fusion.add(matrix, 1U << operation.qubits[target], controls == 0 ? 0 : 1U << operation.qubits[0]);
    }
    const std::vector<Step> steps = fusion.take(false);
    fmt::print("  {} gates are {} steps, in {} passes if every qubit were live from the start\n", gates,
               steps.size(), plan_passes(steps, kQubits, BlockProgram<double>::kShape).size());
    return gates;
}

/// In microseconds.
double time_bare_pass() {
    const cuda::Device device;
    const std::vector options = {fmt::format("--gpu-architecture=sm_{}", device.architecture())};
    const cuda::Cubin code(device, cuda::compile(R"(
        extern "C" __global__ void turn(double2* state) {
            double2& z = state[blockIdx.x * 256ULL + threadIdx.x];
            z = {-z.y, z.x};
        })",
                                                 "pass.cu", {}, options)
                                       .code.value());
    const cuda::Kernel turn = code.kernel("turn", "turn");
    const cuda::DeviceMemory state(device, std::size_t{16} << kQubits);
    cuda::Stream stream(device);
    return medians({timer(1, [&] {
        cuda::Address address = state.address();
        stream.launch(turn, {1U << (kQubits - 8), 1, 1}, {256, 1, 1}, 0, &address);
        stream.finish();
    })})[0];
}

void measure(const std::string& stem) {
    fmt::print("{}\n", stem.substr(stem.rfind('/') + 1));
    const std::size_t gates = count_passes(stem + ".gates");
    try {
        const double pass = time_bare_pass();
        const Program program(load_package(stem + ".hugr").modules.at(0));
        const auto shot_on = [&](Device device) {
            return to_json(program.run({.seed = 1, .simulation = {.device = device}}).at(0));
        };
        const std::string expected = shot_on(Device::Cpu);
        const double time = medians({timer(1, [&] {
            if (shot_on(Device::Cuda) != expected) throw std::logic_error("the GPU's shot is not the host's");
        })})[0];
        const double ratio = pass * static_cast<double>(gates) / time;
        fmt::print("  CUDA  {:.3f} s, a bare pass {:.2f} ms  {:.1f}x  target 10x {}\n", time / 1e6,
                   pass / 1e3, ratio, ratio >= 10 ? "met" : "MISSED");
    } catch (const Error& error) {
        if (error.code() != Code::DeviceUnavailable) throw;
        fmt::print("  CUDA  NOT MEASURED, since {}\n", error.what());
    }
}

}  // namespace
}  // namespace hugrun::quantum

/// The argument is the folder that gpu_circuits.py wrote.
int main(int argc, char** argv) {
    if (argc != 2) return 2;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    for (const char* name : {"/qft_30", "/random_30"}) hugrun::quantum::measure(argv[1] + std::string(name));
}
