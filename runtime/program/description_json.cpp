#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "hugrun/runtime/description.hpp"

namespace hugrun {
namespace {

template <class Items, class Convert>
std::string separated(const Items& items, Convert convert) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + convert(item);
    return text;
}

std::string text_or_null(const std::string& text) { return text.empty() ? "null" : json_quoted(text); }

std::string terms_json(std::span<const Term> terms) {
    return "[" + separated(terms, [](const Term& term) { return json_quoted(to_string(term)); }) + "]";
}

std::string function_json(const FunctionSummary& function) {
    return fmt::format(
        R"({{"name":{},"public":{},"defined":{},"nodes":{},"parameters":{},"inputs":{},"outputs":{}}})",
        json_quoted(function.name), function.visibility == Visibility::Public, function.is_defined,
        function.nodes, terms_json(function.scheme.parameters), terms_json(function.scheme.body.inputs()),
        terms_json(function.scheme.body.outputs()));
}

std::string module_json(const ModuleSummary& module) {
    return fmt::format(
        R"({{"generator":{},"generator_version":{},"entry_point":{},"nodes":{},"edges":{},"functions":[{}]}})",
        text_or_null(module.generator), text_or_null(module.generator_version),
        module.entry_point ? json_quoted(*module.entry_point) : "null", module.nodes, module.edges,
        separated(module.functions, function_json));
}

std::string extension_json(const ExtensionSummary& extension) {
    return fmt::format(R"({{"name":{},"version":{},"used":{},"bundled":{},"built_in":{},"supplied":{}}})",
                       json_quoted(extension.name),
                       text_or_null(extension.version ? to_string(*extension.version) : ""),
                       extension.is_used, extension.is_bundled, extension.is_built_in, extension.is_supplied);
}

std::string gpu_function_json(const GpuFunctionNeed& function) {
    const auto* name = std::get_if<std::string>(&function.key);
    return fmt::format(R"({{"name":{},"id":{},"inputs":{},"outputs":{},"prototype":{},"certain":{}}})",
                       name != nullptr ? json_quoted(*name) : "null",
                       name != nullptr ? "null" : std::to_string(std::get<std::uint64_t>(function.key)),
                       terms_json(function.signature.inputs()), terms_json(function.signature.outputs()),
                       json_quoted(function.prototype), function.is_certain);
}

std::string gpu_module_json(const GpuModuleNeed& module) {
    return fmt::format(R"({{"name":{},"configs":[{}],"file":{},"functions":[{}]}})", json_quoted(module.name),
                       separated(module.configs, json_quoted), text_or_null(module.file),
                       separated(module.functions, gpu_function_json));
}

std::string argument_json(const std::pair<std::string, Type>& argument) {
    return fmt::format(R"({{"name":{},"type":{}}})", json_quoted(argument.first),
                       json_quoted(to_string(argument.second)));
}

}  // namespace

std::string to_json(const Description& description) {
    const auto& [envelope, package, survey] = description;
    const auto count_json = [](const auto& op) {
        return fmt::format("{}:{}", json_quoted(op.first), op.second);
    };
    return fmt::format(
        R"({{"format":{},"compressed":{},"modules":[{}],"extensions":[{}],"ops":{{{}}},)"
        R"("gpu_modules":[{}],"arguments":[{}],"runnable":{},"obstacles":[{}]}})",
        envelope.format ? std::to_string(*envelope.format) : "null", envelope.is_compressed,
        separated(package.modules, module_json), separated(package.extensions, extension_json),
        separated(package.op_counts, count_json), separated(survey.gpu_modules, gpu_module_json),
        separated(survey.arguments, argument_json), survey.obstacles.empty(),
        separated(survey.obstacles, [](const Diagnostic& obstacle) { return to_json(obstacle); }));
}

}  // namespace hugrun
