// The JSON of noise models. A model that is accepted must have a canonical form that reads back as itself,
// and must give a small program the same shots in a group as singly.

#include "extension/spelling.hpp"
#include "fuzz/circuits.hpp"
#include "fuzz/exercise.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun::fuzz {
namespace {

Program small_program() {
    Graph graph(std::make_shared<Registry>());
    RegionBuilder body = RegionBuilder::function(graph, "main", Signature({}, {}));
    const Added pair = body.add("tket.quantum.CX", {plus(body), body.add("tket.quantum.QAlloc")[0]});
    const Wire reset = body.add("tket.quantum.Reset", {body.add("tket.quantum.Measure", {pair[0]})[0]})[0];
    for (const Wire qubit : body.add("tket.quantum.CY", {pair[1], reset}).outputs)
        output_measurement(body, qubit);
    body.finish();
    return Program(graph);
}

std::string shots_of(const Program& program, RunOptions options, std::uint32_t group_size) {
    options.group_size = group_size;
    std::string text;
    try {
        for (const Shot& shot : program.run(options)) text += to_json(shot) + '\n';
    } catch (const Error& error) {
        // A model may name a function that the program does not call.
        return error.what();
    }
    return text;
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace hugrun;
    const std::string text(fuzz::as_text(data, size));
    // Any other text would be taken for a path.
    if (!trimmed(text).starts_with('{')) return 0;
    RunOptions options{.shots = 6, .seed = 1, .threads = 1};
    try {
        options.simulation.noise.model = load_noise_model(text);
    } catch (const Error&) {
        return 0;
    }
    const std::string canonical = to_json(*options.simulation.noise.model);
    if (to_json(*load_noise_model(canonical)) != canonical)
        fuzz::found("a model changed when it was read again", canonical);

    static const Program program = fuzz::small_program();
    options.simulation.device = Device::Cpu;
    options.simulation.platform = size % 2 == 0 ? Platform::Helios : Platform::Sol;
    const std::string together = fuzz::shots_of(program, options, 6);
    if (together != fuzz::shots_of(program, options, 1)) fuzz::found("a group gives other shots", together);
    return 0;
}
