// That every processor gives the same verdicts. The Python tests hold those to other packages'.

#include "tests/runtime/gpu/codes.hpp"
#include "tests/runtime/gpu/devices.hpp"

namespace hugrun::test {
namespace {

using namespace decoders;

TEST_CASE("each instruction set decodes alike, with shots side by side or alone") {
    const RandomCode code(kSchedules[GENERATE(range<std::size_t>(0, std::size(kSchedules)))], 70, 300, 100);
    for (const SweepKernels& kernels : available_sweeps()) {
        CAPTURE(kernels.name);
        const std::unique_ptr<Decoder> decoder = belief_on_cpu(code.model, kernels);
        code.check(*decoder);

        const Verdicts together = code.on(*decoder);
        const StopFlag never = false;
        const Worker worker = decoder->start(never);
        BitMatrix one(1, code.syndromes.columns());
        for (std::size_t shot = 0; shot < code.syndromes.rows(); ++shot) {
            std::ranges::copy(code.syndromes[shot], one[0].begin());
            CHECK(worker(one).faults[0] == together.faults[shot]);
        }
    }
}

TEST_CASE("the decoder's kernel gives the CPU's verdicts, in shared memory or out of it") {
    const Device device = GENERATE(from_range(devices()));
    const std::size_t index = GENERATE(range<std::size_t>(0, std::size(kSchedules)));
    const RandomCode code(kSchedules[index], 70, 300, 24);
    const std::unique_ptr<gpu::BackEnd> back_end =
        device == Device::Cuda ? gpu::cuda_back_end() : gpu::host_back_end();
    code.check(*belief_on_device(code.model, *back_end, index == 1 ? 0 : back_end->most_shared_bytes()));
}

TEST_CASE("the decoder's kernel takes a graph of more than 65,535 edges", "[long]") {
    const Device device = GENERATE(from_range(devices()));
    const RandomCode code({.clip = 8192, .first_iterations = 5, .osd = Osd::Zero}, 300, 30'000, 8);
    const std::unique_ptr<gpu::BackEnd> back_end =
        device == Device::Cuda ? gpu::cuda_back_end() : gpu::host_back_end();
    const Verdicts found = code.on(*belief_on_device(code.model, *back_end, back_end->most_shared_bytes()));
    CHECK(found.faults == code.on(*belief_on_cpu(code.model, available_sweeps().front())).faults);
    CHECK(std::ranges::count(found.faults, Indices()) < 8);
}

}  // namespace
}  // namespace hugrun::test
