#pragma once

#include "hugrun/extension/gpu.hpp"
#include "tests/runtime/gpu/devices.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::test {

/// A program that calls the module `m.cu`, which is `source` unless `file` names another.
struct GpuProgram : Main {
    explicit GpuProgram(std::string_view source, Row returns = {})
        : Main(std::move(returns)), file(folder.write("m.cu", source)) {}

    Wire open() { return unwrap(body, body.add(gpu::get_context(), {index(body, 0)})[0])[0]; }
    void dispose(Wire context) { body.add(gpu::dispose_context(), {context}); }

    /// Returns the pending result.
    Wire start(Wire context, const std::string& function, const Wires& arguments, const Row& outputs,
               std::optional<Wire> module = {}) {
        Row inputs;
        for (const Wire argument : arguments) inputs.push_back(graph.type_of(argument));
        const ExtensionOp lookup = std::isdigit(function[0]) != 0
                                       ? gpu::lookup_by_id(std::stoull(function), inputs, outputs)
                                       : gpu::lookup_by_name(function, inputs, outputs);
        Wires all = {context,
                     body.add(lookup, {module ? *module : body.load(gpu::module_constant("m.cu"))})[0]};
        all.insert(all.end(), arguments.begin(), arguments.end());
        return body.add(gpu::call(inputs, outputs), all)[0];
    }

    /// Replaces `context`, and returns the outputs. A function's name that is a number is its id.
    Wires call(Wire& context, const std::string& function, const Wires& arguments, const Row& outputs,
               std::optional<Wire> module = {}) {
        const Added read =
            body.add(gpu::read_result(outputs), {start(context, function, arguments, outputs, module)});
        context = read[0];
        return {read.outputs.begin() + 1, read.outputs.end()};
    }

    CompileOptions on(Device device) const {
        return {.modules = {.files = {{"m.cu", file}}, .folders = {folder.path()}, .device = device}};
    }

    Program load(Device device, bool resident = false) const {
        CompileOptions options = on(device);
        options.modules.resident = resident;
        return test::load(graph, options);
    }

    /// Calls `function(int64) -> int64` once with the shot's index, and outputs the result as `r`.
    void call_once(const std::string& function) {
        Wire context = open();
        output(body, "r",
               call(context, function, {body.add("tket.qsystem.utils.GetCurrentShot")[0]},
                    {types::integer()})[0]);
        dispose(context);
        body.finish();
    }

    ScratchFolder folder;
    std::string file;
};

inline constexpr std::string_view kCounter = R"(
    struct Counter { int64_t count = 100; };
    HUGRUN_STATE(Counter)
    extern "C" __device__ int64_t bump(Counter& counter, int64_t step) { return counter.count += step; }
)";

/// Two contexts call `bump`. Then, in odd shots, `ending` stops with one of them open and a call on the other
/// in flight.
inline void build_two_counters(GpuProgram& program, const std::string& ending) {
    RegionBuilder& body = program.body;
    const Wire shot = body.add("tket.qsystem.utils.GetCurrentShot")[0];
    Wire first = program.open();
    Wire second = program.open();
    output(body, "first", program.call(first, "bump", {integer(body, 1)}, {types::integer()})[0]);
    output(body, "second", program.call(second, "bump", {shot}, {types::integer()})[0]);
    output(body, "first", program.call(first, "bump", {integer(body, -1000)}, {types::integer()})[0]);
    const Wire pending = program.start(second, "bump", {shot}, {types::integer()});
    const Wire is_odd =
        arithmetic(body, "ine", {arithmetic(body, "iand", {shot, integer(body, 1)}), integer(body, 0)});
    std::vector<RegionBuilder> cases = body.conditional(is_odd, {first, pending}, {});
    cases[0].add(gpu::dispose_context(), {cases[0].input(0)});
    cases[0].add(gpu::dispose_context(),
                 {cases[0].add(gpu::read_result({types::integer()}), {cases[0].input(1)})[0]});
    cases[0].finish();
    stop(cases[1], ending, cases[1].inputs());
    cases[1].finish();
    body.finish();
}

/// Runs shots from `first` on. If `stops`, the third is stopped once it has run for a while.
std::vector<Shot> run_until_fault(const Program& program, std::uint64_t first, bool stops,
                                  std::uint32_t group_size = 0);

inline std::string two_counters_exiting(std::uint64_t shot) {
    return R"([["first", 101], ["second", )" + std::to_string(100 + shot) + R"(], ["first", -899])" +
           (shot % 2 == 1 ? R"(, ["exit: stop", 7]])" : "]");
}

}  // namespace hugrun::test
