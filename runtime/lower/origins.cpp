#include "runtime/lower/origins.hpp"

#include "graph/source_lines.hpp"

namespace hugrun::lower {

void describe_origins(const Graph& graph, const ir::Origins& origins, bytecode::Executable& executable) {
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
    std::unordered_map<std::string, std::uint32_t> inlined_functions;
    const auto number_of = [&](const std::string& name) {
        const auto [entry, is_new] =
            inlined_functions.try_emplace(name, static_cast<std::uint32_t>(executable.function_names.size()));
        if (is_new) executable.function_names.push_back(name);
        return entry->second;
    };
    const auto place = [&](std::uint32_t origin) {
        std::vector<std::uint32_t> chain;
        for (; !known.contains(origin); origin = origins.caller(origin)) chain.push_back(origin);
        for (std::size_t i = chain.size(); i-- > 0; origin = chain[i]) {
            const Node node{origins.node(chain[i])};
            std::uint32_t caller = known[origin];
            const auto add = [&](std::uint32_t function, std::optional<SourceLine> source) {
                executable.places.push_back({node.index, function, caller, std::move(source)});
                caller = static_cast<std::uint32_t>(executable.places.size() - 1);
            };
            const auto inlined = has_lines ? lines.inlined_frames(node) : std::vector<SourceLines::Frame>();
            if (inlined.empty()) add(functions[node.index], has_lines ? lines.find(node) : std::nullopt);
            for (auto frame = inlined.rbegin(); frame != inlined.rend(); ++frame)
                add(number_of(frame->function), frame->source);
            known[chain[i]] = caller;
        }
        return known[origin];
    };
    for (std::uint32_t& origin : executable.origins) origin = place(origin);
}

}  // namespace hugrun::lower
