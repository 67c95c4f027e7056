// What a GPU call and its result cost a running program, beside two floors. The launch floor is a bare launch
// of a kernel that writes one word of mapped memory, which the host polls. The mailbox floor is a kernel that
// keeps running, and echoes one word of mapped memory to another.

#include <fmt/core.h>

#include "benchmarks/timing.hpp"
#include "hugrun/extension/gpu.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/runtime/program.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace hugrun {
namespace {

constexpr std::int64_t kCalls = 100'000;
constexpr std::int64_t kCallsInEachOfManyShots = 20;
constexpr std::uint64_t kManyShots = 100'000;

/// Counts to `calls`, with each step a call of `next`.
Graph counting_program(std::int64_t calls) {
    Graph graph;
    const Row number = {types::integer()};
    RegionBuilder main = RegionBuilder::function(graph, "main", Signature({}, number));
    std::vector<RegionBuilder> opened =
        main.conditional(main.add(gpu::get_context(), {main.load(Constant::usize(0))})[0], {}, number);
    opened[0].finish({opened[0].load(Constant::integer(0))});

    RegionBuilder& body = opened[1];
    RegionBuilder loop = body.tail_loop({}, {body.input(0), body.load(Constant::integer(0))}, {});
    const Wire next = loop.add(gpu::lookup_by_name("next", number, number),
                               {loop.load(gpu::module_constant("next.cu"))})[0];
    const Added read =
        loop.add(gpu::read_result(number),
                 loop.add(gpu::call(number, number), {loop.input(0), next, loop.input(1)}).outputs);
    const Wire done =
        loop.add("arithmetic.int.ieq", {read[1], loop.load(Constant::integer(calls))}, {Term::nat(6)})[0];
    const Added counted = loop.finish({done, read[0], read[1]});
    body.add(gpu::dispose_context(), {counted[0]});
    main.finish(body.finish({counted[1]}).outputs);
    return graph;
}

Timer program_timer(const ModuleOptions& modules, std::int64_t calls, std::uint64_t shots) {
    const Program program(counting_program(calls), {.modules = modules});
    return timer(calls * static_cast<std::int64_t>(shots), [=] {
        const Datum::List expected = {{calls}};
        std::uint64_t right = 0;
        program.run({.shots = shots, .threads = 1},
                    [&](const Shot& shot) { right += shot.returned == expected ? 1 : 0; });
        if (right != shots) throw std::logic_error("the program miscounted");
    });
}

class Floors {
  public:
    void launch_for_each_call() {
        start();
        for (std::uint64_t echo[] = {1, mapped_.device_address()}; echo[0] <= kCalls; ++echo[0]) {
            stream_.launch(echo_, {1, 1, 1}, {1, 1, 1}, 0, echo);
            await(echo[0]);
        }
    }

    void launch_once() {
        start();
        std::uint64_t serve[] = {kCalls, mapped_.device_address()};
        stream_.launch(serve_, {1, 1, 1}, {1, 1, 1}, 0, serve);
        for (std::uint64_t i = 1; i <= kCalls; ++i) {
            words_[kRequest] = i;
            await(i);
        }
    }

  private:
    static constexpr std::size_t kRequest = 64;

    static std::string compile(int architecture) {
        const std::vector options = {fmt::format("--gpu-architecture=sm_{}", architecture),
                                     fmt::format("-DREQUEST={}", kRequest)};
        return cuda::compile(R"(
            struct Call { unsigned long long value; volatile unsigned long long* words; };
            extern "C" __global__ void echo(Call call) { call.words[0] = call.value; }
            extern "C" __global__ void serve(Call call) {
                for (unsigned long long i = 1; i <= call.value; ++i) {
                    while (call.words[REQUEST] != i) {}
                    call.words[0] = i;
                }
            })",
                             "floors.cu", {}, options)
            .code.value();
    }

    void start() {
        words_[0] = 0;
        words_[kRequest] = 0;
    }

    void await(std::uint64_t reply) const {
        while (words_[0] != reply) {
        }
    }

    cuda::Device device_;
    cuda::Cubin code_{device_, compile(device_.architecture())};
    cuda::Kernel echo_ = code_.kernel("echo", "echo");
    cuda::Kernel serve_ = code_.kernel("serve", "serve");
    cuda::MappedMemory mapped_{device_, (kRequest + 1) * sizeof(std::uint64_t)};
    volatile std::uint64_t* words_ = static_cast<std::uint64_t*>(mapped_.data());
    cuda::Stream stream_{device_};
};

void on_host(const std::string& folder) {
    const ModuleOptions modules{.folders = {folder}, .device = Device::Cpu};
    const std::vector<double> times = medians(
        {program_timer(modules, kCalls, 1), program_timer(modules, kCallsInEachOfManyShots, kManyShots)});
    fmt::print("  host  {:.3f} us in one shot, {:.4f} us across {} shots\n", times[0], times[1], kManyShots);
}

void compare(std::string_view name, double time, std::string_view floor_name, double floor, double target) {
    fmt::print("  CUDA  {}: {:.4f} us, {} floor {:.2f} us  {:.3f}x  target {}x {}\n", name, time, floor_name,
               floor, time / floor, target, time / floor <= target ? "met" : "MISSED");
}

void on_cuda(const std::string& folder) {
    Floors floors;
    const ModuleOptions modules{.folders = {folder}, .device = Device::Cuda};
    ModuleOptions resident = modules;
    resident.resident = true;
    const std::vector<double> times =
        medians({timer(kCalls, [&] { floors.launch_for_each_call(); }), program_timer(modules, kCalls, 1),
                 timer(kCalls, [&] { floors.launch_once(); }), program_timer(resident, kCalls, 1),
                 program_timer(modules, kCallsInEachOfManyShots, kManyShots)});
    compare("in one shot", times[1], "launch", times[0], 1.15);
    compare("in one shot, resident", times[3], "mailbox", times[2], 1.3);
    compare("across shots", times[4], "launch", times[0], 0.01);
}

void measure(const std::string& folder) {
    fmt::print("A call and its result\n");
    for (const auto& [name, back_end] : {std::pair("host", &on_host), std::pair("CUDA", &on_cuda)}) {
        try {
            back_end(folder);
        } catch (const Error& error) {
            if (error.code() != Code::DeviceUnavailable) throw;
            fmt::print("  {}  NOT MEASURED, since {}\n", name, error.what());
        }
    }
}

}  // namespace
}  // namespace hugrun

/// The argument is the folder of next.cu.
int main(int argc, char** argv) {
    if (argc != 2) return 2;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    hugrun::measure(argv[1]);
}
