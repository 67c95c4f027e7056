#include "runtime/lower/origins.hpp"

#include "graph/source_lines.hpp"

namespace hugrun::lower {

void describe_origins(const Graph& graph, const ir::Origins& origins, vm::Executable& executable) {
    // Nodes come after their parents, so one sweep finds every node's function.
    std::vector<std::uint32_t> functions(graph.node_count());
    for (Node node{1}; node.index < graph.node_count(); ++node.index) {
        const bool is_function = graph.parent(node) == Graph::root();
        functions[node.index] = is_function ? static_cast<std::uint32_t>(executable.function_names.size())
                                            : functions[graph.parent(node).index];
        if (is_function) executable.function_names.push_back(graph.op(node).name());
    }
    SourceLines lines(graph);
    const bool has_lines = graph.metadata(Graph::root(), "core.debug_info").has_value();
    std::unordered_map<std::uint32_t, std::uint32_t> known = {{0, 0}};
    executable.places.emplace_back();
    const auto place = [&](std::uint32_t origin) {
        std::vector<std::uint32_t> chain;
        for (; !known.contains(origin); origin = origins.caller(origin)) chain.push_back(origin);
        for (std::size_t i = chain.size(); i-- > 0; origin = chain[i]) {
            const Node node{origins.node(chain[i])};
            known[chain[i]] = static_cast<std::uint32_t>(executable.places.size());
            executable.places.push_back({node.index, functions[node.index], known[origin],
                                         has_lines ? lines.find(node) : std::nullopt});
        }
        return known[origin];
    };
    for (std::uint32_t& origin : executable.origins) origin = place(origin);
}

}  // namespace hugrun::lower
