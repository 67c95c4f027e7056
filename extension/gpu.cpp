#include "hugrun/extension/gpu.hpp"

#include "extension/fail.hpp"
#include "extension/json.hpp"

namespace hugrun::gpu {
namespace {

Term row(Row types) { return Term::list(std::move(types)); }

}  // namespace

Type context() { return Registry().type("tket.gpu.context"); }
Type module() { return Registry().type("tket.gpu.module"); }
Type result(Row outputs) { return Registry().type("tket.gpu.result", {row(std::move(outputs))}); }

Type func(Row inputs, Row outputs) {
    return Registry().type("tket.gpu.func", {row(std::move(inputs)), row(std::move(outputs))});
}

ExtensionOp get_context() { return Registry().op("tket.gpu.get_context"); }
ExtensionOp dispose_context() { return Registry().op("tket.gpu.dispose_context"); }
ExtensionOp read_result(Row outputs) {
    return Registry().op("tket.gpu.read_result", {row(std::move(outputs))});
}

ExtensionOp lookup_by_id(std::uint64_t id, Row inputs, Row outputs) {
    return Registry().op("tket.gpu.lookup_by_id",
                         {Term::nat(id), row(std::move(inputs)), row(std::move(outputs))});
}

ExtensionOp lookup_by_name(std::string_view name, Row inputs, Row outputs) {
    return Registry().op("tket.gpu.lookup_by_name",
                         {Term::string(name), row(std::move(inputs)), row(std::move(outputs))});
}

ExtensionOp call(Row inputs, Row outputs) {
    return Registry().op("tket.gpu.call", {row(std::move(inputs)), row(std::move(outputs))});
}

Constant module_constant(std::string_view filename, std::optional<std::string_view> config_filename) {
    return Constant::custom(
        module(), "ConstGpuModule",
        fmt::format(R"({{"config_filename":{},"module_filename":{}}})",
                    config_filename ? json_quoted(*config_filename) : "null", json_quoted(filename)));
}

}  // namespace hugrun::gpu
