#pragma once

#include <cuda.h>

#include "tests/runtime/cuda/stand_in/stand_in.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

inline std::ptrdiff_t count_of(const char* call) { return std::ranges::count(stand_in().calls, call); }

/// Checks that the driver's rules were kept, and that nothing is left behind.
inline void check_clean() {
    CHECK(stand_in().held == 0);
    CHECK(current_contexts().empty());
    CAPTURE(stand_in().broken_rules);
    CHECK(stand_in().broken_rules.empty());
}

/// Gives the stand-in its settings. At the end it checks that all is clean, and takes the settings back.
struct Driver {
    explicit Driver(StandIn settings = {}) {
        process_cache();
        stand_in() = std::move(settings);
    }
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    ~Driver() {
        check_clean();
        stand_in() = {};
    }
};

/// Plays another library, which has a card's primary context current on this thread.
class CallersContext {
  public:
    explicit CallersContext(int card) {
        cuInit(0);
        cuDeviceGet(&device_, card);
        cuDevicePrimaryCtxRetain(&context_, device_);
        cuCtxPushCurrent(context_);
    }
    CallersContext(const CallersContext&) = delete;
    CallersContext& operator=(const CallersContext&) = delete;
    ~CallersContext() {
        cuCtxPopCurrent(&context_);
        cuDevicePrimaryCtxRelease(device_);
    }

  private:
    CUdevice device_ = 0;
    CUcontext context_ = nullptr;
};

/// The program of `build_two_counters`.
struct Counters : GpuProgram {
    explicit Counters(const std::string& ending) : GpuProgram(kCounter) {
        process_cache();
        build_two_counters(*this, ending);
    }

    /// Everything has been released when this returns.
    std::vector<Shot> run_on(StandIn settings, std::uint64_t shots, unsigned threads = 1,
                             bool resident = false) const {
        CompileOptions options = on(Device::Cuda);
        options.modules.resident = resident;
        expect_modules(survey(graph, options).gpu_modules, resident);
        settings.twins = stand_in().twins;
        stand_in() = std::move(settings);
        return Program(graph, options).run({.shots = shots, .threads = threads, .group_size = group_size});
    }

    std::uint32_t group_size = 1;
};

/// Runs four shots of `Counters("exit")`, checks them, and returns the run's notes.
inline std::vector<std::string> check_counters(const Program& program) {
    std::uint64_t right = 0;
    const RunSummary summary = program.run({.shots = 4, .threads = 1}, [&](const Shot& shot) {
        right += to_json(shot) == two_counters_exiting(shot.index) ? 1 : 0;
    });
    CHECK(right == 4);
    return summary.notes;
}

}  // namespace hugrun::test
