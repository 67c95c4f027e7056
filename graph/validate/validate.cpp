#include "hugrun/graph/validate.hpp"

#include <algorithm>
#include <unordered_set>

#include "graph/validate/checks.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {
namespace {

void append(std::vector<Diagnostic>& all, std::vector<Diagnostic> more) {
    std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

std::vector<Diagnostic> validate(const Hierarchy& hierarchy, Severity least) {
    Validation validation(hierarchy, least);
    check_ops(validation);
    check_structure(validation);
    check_edges(validation);
    std::vector<Diagnostic> diagnostics = validation.diagnostics.take();
    std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& diagnostic) {
        return node_of(diagnostic.where).value_or(Node{UINT32_MAX});
    });
    return diagnostics;
}

std::vector<Diagnostic> validate(const Graph& graph, Severity least) {
    std::vector<Diagnostic> diagnostics = validate(graph.registry(), least);
    append(diagnostics, validate(Hierarchy(graph), least));
    return diagnostics;
}

std::vector<Diagnostic> validate(const Package& package, Severity least) {
    if (package.modules.empty())
        return {{.code = Code::MalformedModel, .message = "the package has no modules"}};
    std::vector<Diagnostic> diagnostics;
    std::unordered_set<const Registry*> registries;
    for (std::size_t i = 0; i < package.modules.size(); ++i) {
        const Graph& graph = package.modules[i];
        if (registries.insert(&graph.registry()).second)
            append(diagnostics, validate(graph.registry(), least));
        // Once there is plenty to read, only the verdict is still open.
        const bool is_long = diagnostics.size() > Diagnostics::kMost;
        for (Diagnostic& diagnostic : validate(Hierarchy(graph), is_long ? Severity::Error : least)) {
            if (package.modules.size() > 1) diagnostic.module = i;
            diagnostics.push_back(std::move(diagnostic));
        }
        if (is_long && has_errors(diagnostics)) break;
    }
    return diagnostics;
}

}  // namespace hugrun
