#include "runtime/program/health.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cmath>

#include "extension/fail.hpp"
#include "extension/temporary_folder.hpp"
#include "graph/process.hpp"
#include "runtime/base/threads.hpp"
#include "runtime/cuda/jit_link.hpp"
#include "runtime/gpu/dry_run.hpp"
#include "runtime/gpu/loader.hpp"
#include "runtime/states/vector/buffer.hpp"
#include "runtime/states/vector/cuda/gpu.hpp"
#include "runtime/states/vector/kernels.hpp"

namespace hugrun {
namespace {

/// The compilers are tried on this architecture if there is no GPU to take it from.
constexpr int kArchitecture = 90;

/// Returns the most qubits whose amplitudes fit, in double precision.
int qubits_in(std::size_t bytes) { return std::ilogb(static_cast<double>(bytes) / 16); }

std::string processor() {
    return fmt::format("{} kernels, {}, and memory for {} qubits in superposition",
                       quantum::available_kernels()[0].name, counted(usable_threads(0), "thread"),
                       qubits_in(memory_limit()));
}

std::string try_module(Device device) {
    const TemporaryFolder folder;
    const std::string file =
        folder.write("doctor.cu", "extern \"C\" __device__ int64_t twice(int64_t n) { return 2 * n; }\n");
    const modules::Lookup lookups[] = {{"twice", Signature({types::integer()}, {types::integer()})}};
    const ModuleOptions options{.device = device};
    std::vector<std::string> notes;
    gpu::Loader loader(options, notes);
    const std::unique_ptr<const modules::Module> module = loader.load(file, lookups, {});
    const StopFlag stop = false;
    const std::unique_ptr<modules::Session> session = module->open(stop);
    const modules::Lane lanes[] = {0};
    Word word[] = {21};
    session->call(0, lanes, word);
    session->wait(lanes, word);
    if (word[0] != 42) fail(Code::DeviceFailure, "a function that doubles 21 gave {}", word[0]);
    return "a module was compiled and called";
}

std::string cards(unsigned chosen) {
    const cuda::Card card(chosen);
    std::string text = card.description();
    if (card.attribute(cuda::kHasWatchdog) != 0) text += ", which ends kernels that run for seconds";
    for (unsigned other = 0; other < card.count(); ++other) {
        if (other != chosen)
            text += fmt::format("; --device cuda:{} is {}", other, cuda::Card(other).description());
    }
    return text;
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

std::string state_vector(unsigned card) {
    return fmt::format("its kernels load, and there is memory for {} qubits in superposition",
                       qubits_in(quantum::Gpu(Precision::Double, card).capacity()));
}

std::string drawing() {
    const std::optional<ProcessResult> drawn = run_process({"dot", "-Tsvg"}, "digraph {}");
    if (!drawn || !drawn->succeeded) fail(Code::Unsupported, "Graphviz's `dot` is not on the PATH, or fails");
    return "Graphviz's `dot` draws";
}

/// Returns 0 for text that names no architecture.
int architecture_in(std::string text) {
    boost::to_lower(text);
    for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
        if (text.starts_with(prefix)) text.erase(0, prefix.size());
    }
    // A compute capability is written 9.0 for sm_90.
    if (text.size() >= 3 && text[text.size() - 2] == '.') text.erase(text.size() - 2, 1);
    int architecture = 0;
    const char* const end = text.data() + text.size();
    return std::from_chars(text.data(), end, architecture).ptr == end && architecture >= 10 ? architecture
                                                                                            : 0;
}

}  // namespace

std::vector<Finding> examine_back_ends(unsigned card) {
    const std::pair<const char*, std::function<std::string()>> trials[] = {
        {"Simulators and decoders on the CPU", processor},
        {"GPU modules on the host", [] { return try_module(Device::Cpu); }},
        {"CUDA device", [&] { return cards(card); }},
        {"GPU modules and decoders on CUDA", [&] { return try_module(Device::cuda(card)); }},
        {"State vector on CUDA", [&] { return state_vector(card); }},
        // These come after the card's trials, which choose the version of the toolkit that suits it.
        {"NVRTC", compiler},
        {"nvJitLink", linker},
        {"SVG", drawing},
    };
    std::vector<Finding> findings;
    for (const auto& [subject, trial] : trials) {
        try {
            findings.push_back({subject, true, trial()});
        } catch (const std::runtime_error& error) {
            findings.push_back({subject, false, error.what()});
        }
    }
    return findings;
}

std::vector<int> parse_architectures(std::span<const std::string> texts) {
    std::vector<int> architectures;
    for (const std::string& text : texts) {
        std::vector<std::string> names;
        for (const std::string& name : boost::split(names, text, [](char c) { return c == ','; })) {
            const int architecture = architecture_in(boost::trim_copy(name));
            if (architecture == 0) {
                fail(Code::InvalidOption,
                     "an architecture is written like sm_90, with no suffix, but found '{}'",
                     printable(name));
            }
            if (std::ranges::count(architectures, architecture) == 0) architectures.push_back(architecture);
        }
    }
    return architectures;
}

std::vector<Finding> examine_program(std::vector<int> architectures, unsigned card,
                                     const std::function<void(Device)>& load) {
    try {
        // A process has one NVRTC. With the driver loaded first, that is one which later runs can use too.
        const cuda::Driver driver;
        if (architectures.empty()) architectures = {cuda::Card(card).architecture()};
    } catch (const Error&) {
        if (architectures.empty() && card != 0) throw;
        if (architectures.empty()) architectures = {kArchitecture};
    }
    std::vector<Finding> findings;
    for (const int architecture : architectures) load(detail::DryRun(architecture, findings).device());
    if (findings.empty())
        findings.push_back({"The program", true, "it has no module or decoder that runs on a GPU"});
    return findings;
}

}  // namespace hugrun
