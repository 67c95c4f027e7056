#include "runtime/health.hpp"

#include <omp.h>

#include <cmath>

#include "extension/fail.hpp"
#include "extension/temporary_folder.hpp"
#include "graph/process.hpp"
#include "runtime/cuda/jit_link.hpp"
#include "runtime/gpu/loader.hpp"
#include "runtime/quantum/buffer.hpp"
#include "runtime/quantum/cuda/gpu.hpp"
#include "runtime/quantum/kernels.hpp"

namespace hugrun {
namespace {

/// The compilers are tried for this where there is no GPU to ask.
constexpr int kArchitecture = 90;

/// The most qubits whose amplitudes fit, in double precision.
int qubits_in(std::size_t bytes) { return std::ilogb(static_cast<double>(bytes) / 16); }

std::string processor() {
    return fmt::format("{} kernels, {}, and memory for {} qubits in superposition",
                       quantum::available_kernels()[0].name, counted(omp_get_max_threads(), "thread"),
                       qubits_in(quantum::memory_limit()));
}

template <Device kDevice>
std::string modules() {
    const TemporaryFolder folder;
    const std::string file =
        folder.write("doctor.cu", "extern \"C\" __device__ int64_t twice(int64_t n) { return 2 * n; }\n");
    const gpu::Lookup lookups[] = {{"twice", Signature({types::integer()}, {types::integer()})}};
    const ModuleOptions options{.device = kDevice};
    std::vector<std::string> notes;
    gpu::Loader loader(options, notes);
    const std::unique_ptr<const gpu::Module> module = loader.load(file, lookups);
    const gpu::StopFlag stop = false;
    const std::unique_ptr<gpu::Session> session = module->open(stop);
    const gpu::Lane lanes[] = {0};
    gpu::Word word[] = {21};
    session->call(0, lanes, word);
    session->wait(lanes, word);
    if (word[0] != 42) fail(Code::DeviceFailure, "a function that doubles 21 gave {}", word[0]);
    return "a module was compiled and called";
}

std::string device() {
    const cuda::Device device;
    return fmt::format("sm_{}, with {:.1f} GiB free", device.architecture(),
                       std::ldexp(static_cast<double>(device.free_bytes()), -30));
}

std::string code_of(cuda::Compilation compilation) {
    if (!compilation.code) fail(Code::DeviceFailure, "an empty kernel gave: {}", printable(compilation.log));
    return std::move(*compilation.code);
}

std::string empty_kernel() {
    const std::string options[] = {fmt::format("--gpu-architecture=sm_{}", kArchitecture), "-dlto"};
    return code_of(cuda::compile("__global__ void nothing() {}", "doctor.cu", {}, options));
}

std::string compiler() {
    empty_kernel();
    return fmt::format("version {}, in {}", cuda::nvrtc_version(), printable(cuda::nvrtc_folder()));
}

std::string linker() {
    const cuda::LinkInput inputs[] = {{cuda::LinkInput::kLtoIr, "doctor", empty_kernel()}};
    code_of(cuda::link(inputs, kArchitecture));
    return "units of PTX and LTO-IR can be linked";
}

std::string state_vector() {
    return fmt::format("its kernels load, and there is memory for {} qubits in superposition",
                       qubits_in(quantum::Gpu(Precision::Double).capacity()));
}

std::string drawing() {
    const std::optional<ProcessResult> drawn = run_process({"dot", "-Tsvg"}, "digraph {}");
    if (!drawn || !drawn->succeeded) fail(Code::Unsupported, "Graphviz's `dot` is not on the PATH, or fails");
    return "Graphviz's `dot` draws";
}

constexpr std::pair<const char*, std::string (*)()> kTrials[] = {
    {"Simulators and decoders on the CPU", processor},
    {"GPU modules on the host", modules<Device::Cpu>},
    {"CUDA device", device},
    {"NVRTC", compiler},
    {"nvJitLink", linker},
    {"GPU modules and decoders on CUDA", modules<Device::Cuda>},
    {"State vector on CUDA", state_vector},
    {"SVG", drawing},
};

}  // namespace

std::vector<Finding> examine_back_ends() {
    std::vector<Finding> findings;
    for (const auto& [subject, trial] : kTrials) {
        try {
            findings.push_back({subject, true, trial()});
        } catch (const std::runtime_error& error) {
            findings.push_back({subject, false, error.what()});
        }
    }
    return findings;
}

}  // namespace hugrun
