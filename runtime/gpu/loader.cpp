#include "runtime/gpu/loader.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/cuda/fallbacks.hpp"
#include "runtime/gpu/abi.hpp"
#include "runtime/gpu/cuda_module.hpp"
#include "runtime/gpu/manifest/manifest.hpp"
#include "runtime/gpu/planned_module.hpp"

namespace hugrun::gpu {
namespace {

std::unique_ptr<const Module> load_on_host(const Manifest& manifest, std::span<const Lookup> lookups,
                                           std::vector<std::string>* notes) {
    return load_plan(Plan(manifest, lookups, /*is_resident=*/false, /*checks_bounds=*/true), *host_back_end(),
                     notes);
}

/// Loads a module on the host after CUDA failed. If that fails too, the message gives both reasons, since the
/// user may prefer to fix CUDA.
std::unique_ptr<const Module> load_instead_of_cuda(const Manifest& manifest, std::span<const Lookup> lookups,
                                                   const Error& reason,
                                                   std::vector<std::string>* notes = nullptr) {
    try {
        return load_on_host(manifest, lookups, notes);
    } catch (const Error& error) {
        const bool has_gpu = dynamic_cast<const cuda::NoGpu*>(&reason) == nullptr;
        const bool may_suit_cuda = error.code() == Code::Unsupported ||
                                   error.code() == Code::DeviceUnavailable ||
                                   (error.code() == Code::ModuleDoesNotCompile && has_gpu);
        if (!may_suit_cuda) throw;
        fail(error.code(), "{}\nThe host back end was tried since {}", error.what(), reason.what());
    }
}

}  // namespace

Loader::Loader(const ModuleOptions& options, std::vector<std::string>& notes)
    : options_(options), notes_(notes) {}
Loader::~Loader() = default;

const BackEnd& Loader::start_cuda() {
    if (cuda_failure_) std::rethrow_exception(cuda_failure_);
    try {
        if (!cuda_) cuda_ = cuda_back_end(options_.device);
    } catch (const Error&) {
        cuda_failure_ = std::current_exception();
        throw;
    }
    return *cuda_;
}

std::unique_ptr<const Module> Loader::load(const std::string& path, std::span<const Lookup> lookups,
                                           const std::optional<std::string>& config) {
    if (modules::is_shared_library(path)) {
        modules::refuse_config(path, config, "the gpu_* interface cannot pass one to a library");
        return load_library(path, lookups);
    }
    const auto manifest = std::make_shared<const Manifest>(path, config);
    // This comes first, since it is quick and starting CUDA is not. The host, which launches nothing, thus
    // refuses what could not be resident on a GPU.
    Plan plan(*manifest, lookups, options_.resident);
    if (options_.device == Device::Cpu) return load_on_host(*manifest, lookups, &notes_);

    const LoadOnHost instead = [manifest,
                                kept = std::vector(lookups.begin(), lookups.end())](const Error& reason) {
        return load_instead_of_cuda(*manifest, kept, reason);
    };
    try {
        return watch_cuda_module(load_plan(std::move(plan), start_cuda(), &notes_), path, options_.device,
                                 instead);
    } catch (const Error& error) {
        if (options_.device == Device::Cuda || !cuda::is_cause_to_fall_back(error)) throw;
        const std::string note =
            fmt::format("{} on the host back end, since {}",
                        cuda_ ? printable(path) + " runs" : "GPU modules run", error.what());
        if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
        return load_instead_of_cuda(*manifest, lookups, error, &notes_);
    }
}

}  // namespace hugrun::gpu
