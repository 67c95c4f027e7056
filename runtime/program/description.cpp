#include "hugrun/runtime/description.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Lays out indented rows under a heading, in columns. One very long cell does not widen its column.
std::string table(std::string_view heading, const Rows& rows) {
    constexpr std::size_t kWidest = 44;
    if (rows.empty()) return "";
    std::vector<std::size_t> widths(rows[0].size());
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (row[i].size() <= kWidest) widths[i] = std::max(widths[i], row[i].size());
        }
    }
    std::string text = fmt::format("{}\n", heading);
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i)
            text += fmt::format("  {:{}}", row[i], std::max<std::size_t>(widths[i], 1));
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string module_text(const ModuleSummary& module) {
    Rows functions;
    for (const FunctionSummary& function : module.functions) {
        functions.push_back({function.visibility == Visibility::Public ? "public" : "private",
                             function.is_defined ? counted(function.nodes, "node") : "declared",
                             printable(function.name), to_string(function.scheme)});
    }
    const std::string version = module.generator_version.empty() ? "" : " " + module.generator_version;
    return fmt::format("Generator:   {}\nEntry point: {}\nSize:        {}, {}\n{}",
                       module.generator.empty() ? "not named" : printable(module.generator + version),
                       printable(module.entry_point.value_or("not marked")), counted(module.nodes, "node"),
                       counted(module.edges, "edge"), table("\nFunctions:", functions));
}

std::string_view origin_of(const ExtensionSummary& extension) {
    if (extension.is_bundled) return extension.is_built_in ? "bundled, built in" : "bundled";
    if (extension.is_built_in) return "built in";
    return extension.is_supplied ? "supplied" : "missing";
}

std::string extensions_text(const PackageSummary& package) {
    Rows rows;
    for (const ExtensionSummary& extension : package.extensions) {
        rows.push_back({printable(extension.name), extension.version ? to_string(*extension.version) : "?",
                        fmt::format("{}{}", origin_of(extension), extension.is_used ? "" : ", unused")});
    }
    return table("\nExtensions:", rows);
}

std::string ops_text(const PackageSummary& package) {
    Rows rows;
    for (const auto& [name, count] : package.op_counts) {
        rows.push_back({fmt::format("{:{}}", count, std::to_string(package.op_counts[0].second).size()),
                        printable(name)});
    }
    return table("\nOps:", rows);
}

std::string gpu_text(const GpuModuleNeed& module) {
    std::string heading = "\nGPU module " + printable(module.name);
    for (const std::string& config : module.configs) heading += ", configured by " + printable(config);
    if (!module.file.empty()) heading += ", found at " + printable(module.file);
    Rows rows;
    for (const GpuFunctionNeed& function : module.functions) {
        const auto* name = std::get_if<std::string>(&function.key);
        rows.push_back(
            {name != nullptr ? printable(*name) : fmt::format("id {}", std::get<std::uint64_t>(function.key)),
             to_string(function.signature), function.prototype,
             function.is_certain ? "" : "or in another module"});
    }
    return rows.empty() ? heading + ": never called\n" : table(heading + ":", rows);
}

std::string verdict_text(const Survey& survey) {
    if (survey.obstacles.empty()) {
        const bool needs_modules =
            std::ranges::any_of(survey.gpu_modules, [](const auto& module) { return !module.file.empty(); });
        return fmt::format("\nRunnable: yes{}\n",
                           needs_modules ? ", if its GPU modules compile and have these functions" : "");
    }
    std::string text = "\nRunnable: no\n";
    for (const Diagnostic& obstacle : survey.obstacles) text += to_string(obstacle) + '\n';
    return text;
}

}  // namespace

Description describe_envelope(std::string_view envelope, const ReadOptions& read,
                              const CompileOptions& compile) {
    const Package package = read_package(envelope, read);
    return {summarise_envelope(envelope), summarise(package), survey(package, compile)};
}

std::string to_string(const Description& description) {
    const PackageSummary& package = description.package;
    std::string text = fmt::format("Format:      {}\n", to_string(description.envelope));
    for (std::size_t i = 0; i < package.modules.size(); ++i) {
        if (package.modules.size() > 1) text += fmt::format("\nModule {}\n", i);
        text += module_text(package.modules[i]);
    }
    text += extensions_text(package) + ops_text(package);
    for (const GpuModuleNeed& module : description.survey.gpu_modules) text += gpu_text(module);
    Rows arguments;
    for (const auto& [name, type] : description.survey.arguments)
        arguments.push_back({printable(name), to_string(type)});
    return text + table("\nArguments to give with --arg:", arguments) + verdict_text(description.survey);
}

}  // namespace hugrun
