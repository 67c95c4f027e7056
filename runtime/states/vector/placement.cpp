#include "runtime/states/vector/placement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "extension/fail.hpp"
#include "runtime/cuda/fallbacks.hpp"
#include "runtime/states/no_room.hpp"
#include "runtime/states/vector/cuda/gpu_amplitudes.hpp"

namespace hugrun::quantum {
namespace {

/// Unless the GPU is insisted on, it gets only states that are too large for a thread each, and keeps them
/// until the host would be done in the time of a launch.
constexpr std::size_t kLeastToMove = std::size_t{1} << 20;
constexpr std::size_t kLeastToStay = std::size_t{1} << 14;

constexpr double kStartSeconds = 0.25;
/// The seconds, for each byte of amplitudes, of a step on one of the host's threads, a step on the GPU, and
/// an upload.
constexpr double kHostStepSeconds = 15e-12;
constexpr double kGpuStepSeconds = 0.05e-12;
constexpr double kUploadSeconds = 200e-12;
/// A trip through memory, and the sum that follows it, take about as long as this many steps.
constexpr double kStepsInPass = 16;
constexpr double kLaunchSeconds = 30e-6;

}  // namespace

Placement& Placement::of(const VectorSettings& settings) {
    if (!settings.placement) settings.placement = std::make_shared<Placement>(settings);
    return *settings.placement;
}

Placement::Placement(const VectorSettings& settings)
    : settings_(settings), may_start_(settings.device == Device::Auto) {
    if (settings.device == Device::Cuda)
        gpu_ = std::make_shared<Gpu>(settings.precision, settings.device.card);
}

double Placement::gpu_bytes() {
    try {
        if (std::exchange(may_start_, false))
            gpu_ = std::make_shared<Gpu>(settings_.precision, settings_.device.card);
    } catch (const Error& error) {
        if (dynamic_cast<const cuda::NoGpu*>(&error) == nullptr) failure_ = error.what();
        cuda::note_fallback(settings_.device, "state vectors stay on the host", error);
    }
    return gpu_ ? static_cast<double>(gpu_->capacity()) : 0;
}

void Placement::require_room(std::size_t qubits) {
    const auto bytes_for = [each = settings_.bytes_per_amplitude()](std::size_t count) {
        return std::ldexp(each, static_cast<int>(std::min<std::size_t>(count, 1000)));
    };
    const auto on_host = static_cast<double>(memory_limit());
    const bool may_use_host = settings_.device != Device::Cuda;
    if ((may_use_host && bytes_for(qubits) <= on_host) || bytes_for(qubits) <= gpu_bytes()) return;
    const double most = std::max(may_use_host ? on_host : 0, gpu_bytes());
    const std::string room =
        fmt::format("{:.3g} GiB{}", std::ldexp(most, -30), most == gpu_bytes() ? " on the GPU" : "");
    throw NoRoom(
        Simulator::StateVector, qubits,
        [=, is_double = settings_.precision == Precision::Double, failure = failure_](std::size_t all) {
            const double bytes = bytes_for(all);
            return fmt::format("{} qubits in superposition need {} GiB, but there are only {}{}{}{}", all,
                               all <= 64 ? fmt::format("{:.3g}", std::ldexp(bytes, -30))
                                         : fmt::format("2^{}", all - (is_double ? 26 : 27)),
                               room, bytes <= on_host ? "; use the device cpu" : "",
                               is_double && bytes / 2 <= most ? "; use single precision" : "",
                               failure.empty() ? "" : "; the GPU cannot be used, since " + failure);
        });
}

bool Placement::has_room_to_spare(const Amplitudes& amplitudes) const {
    return !amplitudes.is_on_gpu() ||
           amplitudes.size() * settings_.bytes_per_amplitude() <= gpu_->available();
}

bool Placement::is_too_small(std::size_t size) const {
    return size < (settings_.device == Device::Cuda ? GpuAmplitudes::kLeastForSteps : kLeastToStay);
}

bool Placement::prefers_gpu(const Amplitudes& amplitudes, std::size_t size, std::size_t steps) {
    if ((!gpu_ && !may_start_) || is_too_small(size)) return false;
    const auto bytes = static_cast<double>(size * settings_.bytes_per_amplitude());
    if (settings_.device == Device::Auto && !amplitudes.is_on_gpu() &&
        size * settings_.bytes_per_amplitude() <= memory_limit()) {
        if (size < kLeastToMove) return false;
        // What is to come is unknown, so a state moves once staying has cost as much as moving would.
        const double work = bytes * (static_cast<double>(steps) + kStepsInPass);
        lost_seconds_ +=
            std::max(0.0, work * (kHostStepSeconds / settings_.threads - kGpuStepSeconds) - kLaunchSeconds);
        const auto uploaded = static_cast<double>(amplitudes.size() * settings_.bytes_per_amplitude());
        if (lost_seconds_ < (gpu_ ? 0 : kStartSeconds) + uploaded * kUploadSeconds + kLaunchSeconds)
            return false;
        lost_seconds_ = 0;
    }
    if (settings_.device == Device::Cuda) return bytes <= gpu_bytes();
    return has_room_on_gpu(amplitudes, size);
}

bool Placement::has_room_on_gpu(const Amplitudes& amplitudes, std::size_t size) {
    const std::size_t each = settings_.bytes_per_amplitude();
    const std::size_t more = (size - (amplitudes.is_on_gpu() ? amplitudes.size() : 0)) * each;
    if (static_cast<double>(size * each) <= gpu_bytes() && (more == 0 || more <= gpu_->available()))
        return true;
    // A state that the host cannot hold either is tried on the GPU, in case a narrower group makes room.
    if (size * each > memory_limit()) return static_cast<double>(size * each) <= gpu_bytes();
    if (gpu_) {
        cuda::note_fallback(settings_.device, "some state vectors stay on the host",
                            "the GPU has too little free memory for them");
    }
    return false;
}

std::shared_ptr<Amplitudes> Placement::on_gpu(std::shared_ptr<Amplitudes> amplitudes) const {
    if (amplitudes->is_on_gpu()) return amplitudes;
    return std::make_shared<GpuAmplitudes>(settings_, gpu_, static_cast<const HostAmplitudes&>(*amplitudes));
}

std::shared_ptr<Amplitudes> Placement::on_host(std::shared_ptr<Amplitudes> amplitudes) const {
    if (!amplitudes->is_on_gpu()) return amplitudes;
    if (const std::size_t bytes = amplitudes->size() * settings_.bytes_per_amplitude();
        bytes > memory_limit()) {
        fail(Code::OutOfMemory,
             "the state must leave the GPU, and needs {:.3g} GiB, but the host has only {:.3g} GiB",
             std::ldexp(bytes, -30), std::ldexp(memory_limit(), -30));
    }
    return static_cast<const GpuAmplitudes&>(*amplitudes).download();
}

}  // namespace hugrun::quantum
