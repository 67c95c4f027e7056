#include "tests/runtime/plugins/lab.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hugrun::test {
namespace {

using Texts = std::vector<std::string>;

std::string opaque(std::string_view extension, std::string_view id, char bound, const Texts& arguments = {}) {
    return fmt::format(R"({{"t": "Opaque", "extension": "{}", "id": "{}", "bound": "{}", "args": [{}]}})",
                       extension, id, bound, fmt::join(arguments, ","));
}
std::string nat(int n) { return fmt::format(R"({{"tya": "BoundedNat", "n": {}}})", n); }
std::string sum(const Texts& rows) {
    return fmt::format(R"({{"t": "Sum", "s": "General", "rows": [[{}]]}})", fmt::join(rows, "], ["));
}

std::string type(std::string_view name, char bound) {
    return fmt::format(R"("{0}": {{"extension": "lab", "name": "{0}", "description": "", "params": [],
                          "bound": {{"b": "Explicit", "bound": "{1}"}}}})",
                       name, bound);
}

std::string op(std::string_view name, const Texts& inputs, const Texts& outputs, std::string_view kind = "") {
    return fmt::format(R"("{0}": {{"extension": "lab", "name": "{0}", "description": "",
                          "signature": {{"params": [{1}], "body": {{"input": [{2}], "output": [{3}]}}}}}})",
                       name, kind, fmt::join(inputs, ","), fmt::join(outputs, ","));
}

std::string definition() {
    const std::string integer = opaque("arithmetic.int.types", "int", 'C', {nat(6)});
    const std::string byte = opaque("arithmetic.int.types", "int", 'C', {nat(3)});
    const std::string real = opaque("arithmetic.float.types", "float64", 'C');
    const std::string text = opaque("prelude", "string", 'C');
    const std::string boolean = R"({"t": "Sum", "s": "Unit", "size": 2})";
    const std::string qubit = R"({"t": "Q"})";
    const std::string variable = R"({"t": "V", "i": 0, "b": "A"})";
    const std::string three =
        opaque("collections.array", "array", 'A', {nat(3), R"({"tya": "Type", "ty": )" + integer + "}"});
    const std::string tank = opaque("lab", "Tank", 'A');
    const std::string point = opaque("lab", "Point", 'C');
    const Texts ops = {
        op("mix", {integer, integer}, {integer}),
        op("negate", {byte}, {byte}),
        op("spell", {real, boolean}, {text}),
        op("length", {text}, {integer}),
        op("divide", {integer, integer}, {sum({"", integer + "," + integer})}),
        op("rotate", {three}, {integer, three}),
        op("swap", {variable, variable}, {variable, variable}, R"({"tp": "Type", "b": "A"})"),
        op("open", {integer}, {tank}),
        op("pour", {tank, integer}, {tank}),
        op("drain", {tank}, {integer}),
        op("norm", {point}, {real}),
        op("next", {}, {integer}),
        op("say", {integer}, {}, R"({"tp": "String"})"),
        op("entangle", {qubit, qubit, real}, {qubit, qubit}),
        op("probe", {qubit}, {boolean, qubit}),
        R"("total": {"extension": "lab", "name": "total", "description": "", "binary": true})",
    };
    return fmt::format(R"({{"name": "lab", "version": "0.1.0", "types": {{{}, {}}}, "operations": {{{}}}}})",
                       type("Tank", 'A'), type("Point", 'C'), fmt::join(ops, ","));
}

}  // namespace

std::shared_ptr<Registry> lab(const std::function<void(Plugin&)>& set_up) {
    auto registry = std::make_shared<Registry>();
    registry->define(definition(), "lab.json");
    registry->add_plugin("the test", set_up);
    return registry;
}

std::vector<std::string> shots_of(const Graph& graph, std::uint64_t shots, const Noise& noise) {
    const auto run = [&](bool optimise, unsigned threads, std::uint32_t group_size) {
        const RunOptions options{.shots = shots,
                                 .seed = 1,
                                 .threads = threads,
                                 .simulation = {.noise = noise},
                                 .group_size = group_size};
        std::vector<std::string> lines;
        for (const Shot& shot : Program(graph, {.optimise = optimise}).run(options))
            lines.push_back(to_json(shot));
        return lines;
    };
    std::vector<std::string> lines = run(false, 1, 1);
    CHECK(run(true, 1, 256) == lines);
    CHECK(run(true, 2, 7) == lines);
    return lines;
}

Wire shot_index(RegionBuilder& region) { return region.add("tket.qsystem.utils.GetCurrentShot")[0]; }

}  // namespace hugrun::test
