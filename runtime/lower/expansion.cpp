#include "runtime/lower/expansion.hpp"

#include <algorithm>
#include <deque>

#include "extension/fail.hpp"
#include "extension/plugin/table.hpp"
#include "graph/op_lowering.hpp"
#include "hugrun/graph/package.hpp"
#include "runtime/lower/library.hpp"

namespace hugrun::lower {
namespace {

struct Piece {
    std::string op;
    OpLowering lowering;
    /// Returns whether each of a lowering's own ops is implemented or has a lowering.
    bool is_complete = true;
};

/// The functions of a lowering must not be taken for the program's.
Op as_private(const Op& op, const std::string& lowered) {
    if (op.kind() == OpKind::FuncDecl) return Op::declaration(op.name(), op.scheme(), Visibility::Private);
    if (op.kind() != OpKind::FuncDefn) return op;
    return Op::function(fmt::format("{} (the lowering of {})", op.name(), lowered), op.scheme());
}

/// Returns what the numbers of the nodes have grown by. `lowered` is empty for the program itself.
std::uint32_t append(Graph& to, const Graph& from, const std::string& lowered) {
    const std::uint32_t shift = to.node_count() - 1;
    const auto moved = [&](Node node) { return node == Graph::root() ? node : Node{node.index + shift}; };
    std::vector<std::optional<OpId>> ops(from.op_count());
    for (Node node{1}; node.index < from.node_count(); ++node.index) {
        std::optional<OpId>& id = ops[static_cast<std::size_t>(from.op_id(node))];
        if (!id) id = to.add_op(lowered.empty() ? from.op(node) : as_private(from.op(node), lowered));
        to.add_node(moved(from.parent(node)), *id);
    }
    for (Node node; node.index < from.node_count(); ++node.index) {
        for (InPort port{node, 0}; port.offset < from.input_count(node); ++port.offset) {
            for (const OutPort source : from.sources(port))
                to.connect({moved(source.node), source.offset}, {moved(node), port.offset});
        }
        // A lowering's metadata names files and functions of its own module.
        if (!lowered.empty()) continue;
        for (const Metadata& item : from.metadata(node)) to.add_metadata(node, item);
    }
    for (const Requirement& requirement : from.requirements()) to.require(requirement);
    return shift;
}

bool has_lowerings(const Registry& registry) {
    return std::ranges::any_of(registry.added(), [](const std::shared_ptr<const Extension>& extension) {
        return std::ranges::any_of(extension->ops(),
                                   [](const auto& op) { return !op.second.lowerings.empty(); });
    });
}

/// The definitions that a file carries replace the user's, and may lack their lowerings.
const Registry& supplied_to(const Registry& registry) {
    const plugins::Table* const table = plugins::Table::of(registry);
    return table != nullptr ? table->definitions : registry;
}

const OpDef* find_with_lowerings(const Registry& registry, const ExtensionOp& op) {
    for (const Registry* source : {&supplied_to(registry), &registry}) {
        const OpDef* const definition = source->find_op(op.qualified_name, op.version);
        if (definition != nullptr && !definition->lowerings.empty()) return definition;
    }
    return nullptr;
}

}  // namespace

Expansion::Expansion(const Graph& graph, const Library& library) : original_(graph) {
    if (!has_lowerings(graph.registry()) && !has_lowerings(supplied_to(graph.registry()))) return;

    const auto registry = std::make_shared<Registry>(graph.registry());
    std::deque<Piece> pieces;
    std::uint64_t nodes_left = Limits().nodes;
    const auto read = [&](const OpDef& definition) {
        for (const std::string& stored : definition.lowerings) {
            try {
                pieces.push_back(
                    {definition.qualified_name, read_lowering(stored, definition, *registry, nodes_left)});
            } catch (const Error& error) {
                lowerings_[definition.qualified_name].emplace_back(error);
                continue;
            }
            const Graph& added = pieces.back().lowering.graph;
            nodes_left -= std::min<std::uint64_t>(nodes_left, added.node_count());
            for (const auto& extension : added.registry().added()) {
                if (!registry->has(extension->name(), extension->version())) registry->add(extension);
            }
        }
    };
    const auto scan = [&](const Graph& user) {
        bool is_complete = true;
        for (std::uint32_t id = 0; id < user.op_count(); ++id) {
            const Op& op = user.op(OpId{id});
            if (op.kind() != OpKind::Extension || library.ops.contains(op.name()) ||
                library.plugins.implements_op(*registry, op.name()))
                continue;
            const OpDef* const definition = find_with_lowerings(*registry, op.extension_op());
            if (definition == nullptr) {
                is_complete = false;
            } else if (lowerings_.try_emplace(op.name()).second) {
                read(*definition);
            }
        }
        return is_complete;
    };
    scan(graph);
    for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i].is_complete = scan(pieces[i].lowering.graph);
    if (pieces.empty()) return;

    append(expanded_.emplace(registry), graph, "");
    expanded_->set_entry_point(graph.entry_point());
    for (const bool is_complete : {true, false}) {
        for (const Piece& piece : pieces) {
            if (piece.is_complete != is_complete) continue;
            const std::uint32_t shift = append(*expanded_, piece.lowering.graph, piece.op);
            lowerings_[piece.op].emplace_back(Node{piece.lowering.entry.index + shift});
        }
    }
}

std::optional<Node> Expansion::lowering_of(const ExtensionOp& op) const {
    const auto known = lowerings_.find(op.qualified_name);
    if (known == lowerings_.end()) return std::nullopt;
    std::string reasons;
    for (const std::variant<Node, Error>& lowering : known->second) {
        reasons += reasons.empty() ? "" : "; ";
        if (const Error* const error = std::get_if<Error>(&lowering)) {
            reasons += error->what();
            continue;
        }
        const Scheme scheme = scheme_of(graph().op(std::get<Node>(lowering)));
        // A generic lowering has the op's own scheme.
        if (!scheme.parameters.empty() || scheme.body == op.signature) return std::get<Node>(lowering);
        reasons += "one is for " + to_string(scheme);
    }
    fail(Code::Unsupported, "the op {} has no lowering that runs as {}: {}", printable(op.qualified_name),
         to_string(op.signature), reasons);
}

}  // namespace hugrun::lower
