#include <thread>

#include "runtime/cuda/fallbacks.hpp"
#include "runtime/decoders/device/task.cuh"
#include "tests/runtime/cuda/support.hpp"
#include "tests/runtime/gpu/codes.hpp"

namespace hugrun::test {
namespace {

using namespace decoders;

/// Makes the stand-in ready for the decoder's kernels. `around` is given each launch, and what runs it.
void expect_decoder(
    const BeliefModel& model,
    const std::function<void(StandIn::Launch&, const std::function<void()>&)>& around =
        [](StandIn::Launch& /*launch*/, const std::function<void()>& run) { run(); }) {
    const std::shared_ptr<const gpu::Kernels> kernels =
        gpu::host_back_end()->load(belief_plan(model, stand_in().most_shared_bytes));
    stand_in().twins.push_back({1,
                                {sizeof(Task) / sizeof(Word), sizeof(Copy) / sizeof(Word)},
                                [kernels, around](StandIn::Launch& launch) {
                                    static const StopFlag never = false;
                                    around(launch, [&] {
                                        kernels->make_queue(never)->launch(
                                            launch.kernel, {launch.grid, launch.block, 1 << 16},
                                            launch.parameter.data());
                                    });
                                    return true;
                                }});
}

TEST_CASE("the decoder's kernel compiles for an H100, and its launches keep the driver's rules") {
    const RandomCode code(kSchedules[GENERATE(0, 1, 3)], 70, 300, 24);
    const Driver driver({.cards = {80, 90}});
    expect_decoder(code.model);
    code.check(*belief_decoder(code.model.problem, code.model, Device::cuda(1)));
    CHECK(stand_in().launches_by_card.size() == 1);
    CHECK(stand_in().launches_by_card[1] > 0);
}

TEST_CASE("under a watchdog a long batch is cut short, and another launch decodes the rest") {
    const RandomCode code(kSchedules[0], 70, 300, 24);
    const Driver driver({.pace = StandIn::Pace::Concurrent, .watchdog_milliseconds = 30'000});
    std::vector<unsigned> batches;
    expect_decoder(code.model, [&](StandIn::Launch& launch, const std::function<void()>& run) {
        if (launch.kernel != 0) return run();
        Task& task = *reinterpret_cast<Task*>(launch.parameter.data());
        batches.push_back(task.shots);
        if (task.shots != 24) return run();
        // Five shots are decoded, and the last of them goes on until the blocks are told to take no more.
        task.shots = 5;
        run();
        for (int wait = 0; wait < 3000 && *task.stop == 0; ++wait)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
    });
    const std::unique_ptr<gpu::BackEnd> back_end = gpu::cuda_back_end();
    code.check(*belief_on_device(code.model, *back_end, back_end->most_shared_bytes()));
    REQUIRE(batches.size() > 2);
    CHECK(*std::next(std::ranges::find(batches, 24U)) == 19);
}

TEST_CASE("under auto the CPU goes on decoding where the card fails, and says why") {
    const RandomCode code(kSchedules[0], 70, 300, 24);
    const auto [settings, reason] = GENERATE(table<StandIn, std::string>({
        {{.cards = {35}}, "sm_35) is too old"},
        {{.results = {{"cuModuleLoadData", 999}}}, "cuModuleLoadData gave"},
        {{.results = {{"cuStreamCreate", 2}}}, "cuStreamCreate gave CUDA_ERROR_OUT_OF_MEMORY"},
        {StandIn(), "cuLaunchKernel gave"},
    }));
    const Driver driver(settings);
    // The last case fails in the middle of a run, once the tables are there and a batch has been decoded.
    expect_decoder(code.model, [](StandIn::Launch& launch, const std::function<void()>& run) {
        run();
        if (launch.kernel == 0) stand_in().results["cuLaunchKernel"] = 999;
    });
    detail::Fallbacks fallbacks;
    const std::unique_ptr<Decoder> decoder =
        belief_decoder(code.model.problem, code.model, {.fallbacks = &fallbacks});
    const StopFlag never = false;
    const Worker worker = decoder->start(never);
    const Verdicts expected = worker(code.syndromes);
    std::vector<std::string> notes;
    bool is_right = true;
    for (int batch = 0; batch < 100'000 && notes.empty(); ++batch, notes = fallbacks.take())
        is_right &= worker(code.syndromes).faults == expected.faults;
    CHECK(is_right);
    REQUIRE(notes.size() == 1);
    CHECK(mentions(notes[0], "belief propagation runs on the CPU, since "));
    CHECK(mentions(notes[0], reason));
    stand_in().calls.clear();
    CHECK(worker(code.syndromes).faults == expected.faults);
    CHECK(stand_in().calls.empty());
}

}  // namespace
}  // namespace hugrun::test
