// tket.result and tket.debug.

#include "runtime/ops/array.hpp"
#include "runtime/quantum/mixture.hpp"
#include "runtime/vm/group.hpp"
#include "runtime/vm/panic.hpp"

namespace hugrun::ops {
namespace {

using Kind = vm::OutputSite::Kind;

constexpr std::pair<std::string_view, Kind> kKinds[] = {
    {"bool", Kind::Bool}, {"int", Kind::Signed}, {"uint", Kind::Unsigned}, {"f64", Kind::Float}};

Values output(const OpUse& use, Kind kind, bool is_array) {
    vm::OutputSite site{.tag = std::string(use.argument(0).text()), .kind = kind};
    if (kind == Kind::Signed) site.width = 1U << use.op.arguments.back().number();
    if (is_array) site.length = Array(use.emit, use.input_type(0)).length();
    std::vector<vm::OutputSite>& sites = use.emit.lowering.executable.outputs;
    use.emit.emit(Opcode::Output, use.slots, Slots(), static_cast<std::uint32_t>(sites.size()));
    sites.push_back(std::move(site));
    if (is_array) Array(use.emit, use.input_type(0)).free(use[0]);
    return {};
}

/// A list of `[probability, amplitudes]`, each amplitude being `[real, imaginary]`.
Datum to_datum(std::span<const quantum::Component> mixture) {
    Datum::List components;
    for (const auto& [probability, amplitudes] : mixture) {
        Datum::List pairs;
        // Adding zero turns -0.0 into 0.0.
        for (const std::complex<double> z : amplitudes)
            pairs.push_back({Datum::List{{z.real() + 0.0}, {z.imag() + 0.0}}});
        components.push_back({Datum::List{{probability}, {std::move(pairs)}}});
    }
    return {std::move(components)};
}

Values output_state(const OpUse& use) {
    std::vector<vm::OutputSite>& sites = use.emit.lowering.executable.outputs;
    const auto run = [site = static_cast<std::uint32_t>(sites.size()),
                      count = Array(use.emit, use.input_type(0)).length()](vm::Group& group,
                                                                           const Word* array, Word*) {
        if (group.circuit().is_modified())
            throw vm::Panic{vm::kRuntimePanic, "a state cannot be output under a control or a dagger"};
        group.results().output(
            site, to_datum(quantum::mixture(group.qubits(), {group.heap().words() + *array + count, count})));
    };
    sites.push_back({.tag = std::string("STATE:").append(use.argument(0).text()), .kind = Kind::Prepared});
    use.emit.call_native({"output_state", Effect::External, run}, use.slots);
    return use.slots;
}

}  // namespace

void add_results(Library& library) {
    library.add_op("tket.debug", "StateResult", output_state);
    for (const auto& row : kKinds) {
        for (const bool is_array : {false, true}) {
            library.add_op("tket.result",
                           std::string(is_array ? "result_array_" : "result_").append(row.first),
                           [&row, is_array](const OpUse& use) { return output(use, row.second, is_array); });
        }
    }
}

}  // namespace hugrun::ops
