#include "hugrun/runtime/survey.hpp"

#include "hugrun/graph/link.hpp"
#include "runtime/lower/lower.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/ops/gpu.hpp"

namespace hugrun {
namespace {

std::vector<GpuModuleNeed> mentioned_in(std::span<const Graph> graphs) {
    modules::Linker linker;
    for (const Graph& graph : graphs) ops::scan_for_gpu_calls(graph, linker);
    return linker.needs();
}

Survey with_files(Survey survey, const ModuleOptions& options) {
    for (GpuModuleNeed& module : survey.gpu_modules) {
        try {
            if (!module.functions.empty()) module.file = modules::resolve_module(module.name, options);
        } catch (const Error& error) {
            survey.obstacles.push_back(diagnostics_of(error).front());
        }
    }
    return survey;
}

}  // namespace

Survey survey(const Graph& graph, const CompileOptions& options) {
    Survey result;
    lower::Lowering lowering(graph, options, ops::built_in_library());
    try {
        lower::check_and_translate(lowering);
    } catch (const Error& error) {
        result.obstacles = diagnostics_of(error);
    }
    for (const auto& parameter : lowering.executable.parameters)
        result.arguments.emplace_back(parameter.name, parameter.type);
    const bool was_translated = !lowering.instances.empty();
    result.gpu_modules = was_translated ? ops::gpu_linker(lowering).needs() : mentioned_in({&graph, 1});
    return with_files(std::move(result), options.modules);
}

Survey survey(const Package& package, const CompileOptions& options) {
    if (package.modules.size() == 1) return survey(package.modules[0], options);
    try {
        return survey(link(package, {.keep_entry_point = options.entry.empty()}), options);
    } catch (const Error& error) {
        return with_files({diagnostics_of(error), mentioned_in(package.modules)}, options.modules);
    }
}

}  // namespace hugrun
