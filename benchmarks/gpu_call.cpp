// T10: what one GPU call and its result cost a running program, beside the launch floor: a bare launch of a
// kernel that writes one word of mapped memory, which the host polls.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "hugrun/extension/gpu.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/runtime/program.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace hugrun {
namespace {

constexpr std::int64_t kCalls = 100'000;

/// Counts to `kCalls`, with each step a call of `next`.
Graph counting_program() {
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
        loop.add("arithmetic.int.ieq", {read[1], loop.load(Constant::integer(kCalls))}, {Term::nat(6)})[0];
    const Added counted = loop.finish({done, read[0], read[1]});
    body.add(gpu::dispose_context(), {counted[0]});
    main.finish(body.finish({counted[1]}).outputs);
    return graph;
}

template <class Work>
double microseconds_per_call(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           kCalls;
}

double time_calls(const Program& program) {
    return microseconds_per_call([&] {
        if (program.run().at(0).returned != Datum::List{{kCalls}})
            throw std::logic_error("the program miscounted");
    });
}

class Floor {
  public:
    double time_calls() {
        device_.bind();
        auto* const reply = static_cast<volatile std::uint64_t*>(mailbox_.data());
        *reply = 0;
        return microseconds_per_call([&] {
            for (std::uint64_t echo[] = {1, mailbox_.device_address()}; echo[0] <= kCalls; ++echo[0]) {
                stream_.launch(kernel_, echo);
                while (*reply != echo[0]) {
                }
            }
        });
    }

  private:
    static std::string compile(int architecture) {
        const std::vector options = {fmt::format("--gpu-architecture=sm_{}", architecture)};
        return cuda::compile(R"(
            struct Echo { unsigned long long value; volatile unsigned long long* reply; };
            extern "C" __global__ void echo(Echo call) { *call.reply = call.value; })",
                             "echo.cu", {}, options)
            .cubin.value();
    }

    cuda::Device device_;
    cuda::Cubin code_{device_, compile(device_.architecture())};
    cuda::Kernel kernel_ = code_.kernel("echo");
    cuda::MappedMemory mailbox_{device_, sizeof(std::uint64_t)};
    cuda::Stream stream_{device_};
};

double median(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

Program on(Device device, const std::string& folder) {
    return Program(counting_program(), {.modules = {.folders = {folder}, .device = device}});
}

std::string on_host(const std::string& folder) {
    const Program program = on(Device::Cpu, folder);
    std::vector<double> calls(5);
    for (double& time : calls) time = time_calls(program);
    return fmt::format("{:.3f} us", median(calls));
}

std::string on_cuda(const std::string& folder) {
    Floor floor;
    const Program program = on(Device::Cuda, folder);
    std::vector<double> floors;
    std::vector<double> calls;
    for (int round = 0; round < 5; ++round) {
        floors.push_back(floor.time_calls());
        calls.push_back(time_calls(program));
    }
    const double ratio = median(calls) / median(floors);
    return fmt::format("{:.2f} us, launch floor {:.2f} us  {:.3f}x  target 1.15x {}", median(calls),
                       median(floors), ratio, ratio <= 1.15 ? "met" : "MISSED");
}

void measure(const std::string& folder) {
    fmt::print("T10 a call and its result\n");
    for (const auto& [name, back_end] : {std::pair("host", &on_host), std::pair("CUDA", &on_cuda)}) {
        try {
            fmt::print("  {}  {}\n", name, back_end(folder));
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
    hugrun::measure(argv[1]);
}
