#include "runtime/decoders/device/task.cuh"
#include "tests/cuda/stand_in/stand_in.hpp"
#include "tests/gpu/codes.hpp"
#include "tests/gpu/devices.hpp"

namespace hugrun::test {
namespace {

using namespace decoders;

TEST_CASE("the decoder's kernel compiles for an H100, and its launches keep the driver's rules") {
    const RandomCode code(kSchedules[GENERATE(0, 1, 3)], 70, 300, 24);
    expect_modules({}, false);
    const std::size_t held = stand_in().held;
    {
        const std::unique_ptr<gpu::BackEnd> back_end = gpu::cuda_back_end();
        const std::shared_ptr<const gpu::Kernels> kernels =
            gpu::host_back_end()->load(belief_plan(code.model, back_end->most_shared_bytes()));
        stand_in().twins.push_back({1,
                                    {sizeof(Task) / sizeof(Word), sizeof(Copy) / sizeof(Word)},
                                    [kernels](StandIn::Launch& launch) {
                                        static const StopFlag never = false;
                                        kernels->make_queue(never)->launch(
                                            launch.kernel, {launch.grid, launch.block, 1 << 16},
                                            launch.parameter.data());
                                        return true;
                                    }});
        code.check(*belief_on_device(code.model, *back_end, back_end->most_shared_bytes()));
    }
    CHECK(stand_in().broken_rules.empty());
    CHECK(stand_in().held == held);
}

}  // namespace
}  // namespace hugrun::test
