// tket.result.

#include "runtime/ops/array.hpp"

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

}  // namespace

void add_results(Library& library) {
    for (const auto& row : kKinds) {
        for (const bool is_array : {false, true}) {
            library.add_op("tket.result",
                           std::string(is_array ? "result_array_" : "result_").append(row.first),
                           [&row, is_array](const OpUse& use) { return output(use, row.second, is_array); });
        }
    }
}

}  // namespace hugrun::ops
