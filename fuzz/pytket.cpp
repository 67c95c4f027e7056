// The JSON of the op `TKET1.tk1op`, which is put in a graph, lowered and run.

#include "extension/json.hpp"
#include "fuzz/circuits.hpp"
#include "fuzz/exercise.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun::fuzz {
namespace {

/// Wider ops are allowed to be slow.
constexpr std::uint64_t kMostWires = 8;

void run(const std::string& json) {
    const JsonDocument document(json, Code::Unsupported, "the op");
    const auto count = [&](std::string_view key) {
        const JsonView value = document.root()[key];
        if (value.nat() > kMostWires) value.reject("this is too many");
        return value.nat();
    };
    Graph graph(std::make_shared<Registry>());
    RegionBuilder body = RegionBuilder::function(graph, "main", Signature({}, {}));
    const Wire bit = body.load(Constant::boolean(true));
    const Wire angle =
        body.add("tket.rotation.from_halfturns_unchecked", {body.load(Constant::float64(0.3))})[0];
    Wires inputs;
    while (inputs.size() < count("num_qubits")) inputs.push_back(plus(body));
    inputs.insert(inputs.end(), count("num_bits"), bit);
    inputs.insert(inputs.end(), count("num_params"), angle);
    const Added applied = body.add("TKET1.tk1op", inputs, {Term::string(json)});
    for (std::size_t i = 0; i < count("num_qubits"); ++i) output_measurement(body, applied[i]);
    body.finish();

    RunOptions options{.shots = 2, .seed = 1, .threads = 1};
    options.simulation.device = Device::Cpu;
    Program(graph).run(options);
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    hugrun::fuzz::run(std::string(hugrun::fuzz::as_text(data, size)));
    return 0;
} catch (const hugrun::Error&) {
    return 0;
}
