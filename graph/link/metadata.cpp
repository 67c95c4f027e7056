// Most metadata is copied as it is. What points into its module must be made to point into the linked one.

#include <algorithm>
#include <set>
#include <unordered_map>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "graph/io/quoted_terms.hpp"
#include "graph/link/modules.hpp"

namespace hugrun::linking {
namespace {

constexpr std::string_view kDebugInfo = "core.debug_info";
constexpr std::string_view kUsedExtensions = "core.used_extensions";

/// What `read` makes of the JSON text; nothing if that does not have the usual shape.
template <class Read>
std::optional<std::string> try_reading(std::optional<std::string_view> json, Read read) {
    try {
        if (json) return read(JsonDocument(*json, Code::MalformedModel, "metadata").root());
    } catch (const Error&) {
        return std::nullopt;
    }
    return std::nullopt;
}

std::string with_member(JsonView object, std::string_view key, std::string_view json) {
    const auto write = [&](const auto& member) {
        const auto& [name, value] = member;
        return json_quoted(name) + ':' + (name == key ? std::string(json) : value.dump());
    };
    return "{" + separated_by(",", object.members(), write) + "}";
}

std::string json_list(const std::vector<std::string>& items) { return "[" + separated_by(",", items) + "]"; }

using Namesakes = std::unordered_map<std::string_view, std::vector<Node>>;

Namesakes functions_by_name(const Graph& graph) {
    Namesakes functions;
    for (const Node node : graph.children(Graph::root())) {
        if (graph.enclosing_function(node) == node) functions[graph.op(node).name()].push_back(node);
    }
    return functions;
}

class MetadataMerger {
  public:
    explicit MetadataMerger(Graph& linked) : linked_(linked), linked_functions_(functions_by_name(linked)) {}

    void add(const Graph& graph, std::span<const Node> nodes, const std::vector<bool>& is_kept,
             const Renaming& renaming) {
        nodes_ = nodes;
        functions_ = functions_by_name(graph);
        redirected_.clear();
        first_file_ = files_.size();
        add_root(graph);
        for (Node node{1}; node.index < graph.node_count(); ++node.index) {
            if (!is_kept[node.index]) continue;
            const bool is_function = graph.parent(node) == Graph::root();
            for (const Metadata& item : graph.metadata(node)) {
                linked_.add_metadata(
                    nodes[node.index],
                    is_function ? with_file_moved(renamed(redirect(item), renaming)) : redirect(item));
            }
        }
    }

    void finish(bool has_several_modules) {
        const auto unit = try_reading(
            unit_, [&](JsonView json) { return with_member(json, "file_table", json_list(files_)); });
        for (Metadata& item : root_items_) {
            const std::string_view key = item.key.text();
            if (has_several_modules && key == kDebugInfo && unit) item.json = Term::string(*unit);
            if (has_several_modules && key == kUsedExtensions && !extensions_.empty())
                item.json = Term::string(json_list(extensions_));
            linked_.add_metadata(Graph::root(), item);
        }
    }

  private:
    /// The two lists are joined. For any other key, the first module that has it wins.
    void add_root(const Graph& graph) {
        const std::optional<std::string> unit =
            try_reading(graph.metadata(Graph::root(), kDebugInfo), [&](JsonView json) {
                for (const JsonView file : json["file_table"].items()) files_.push_back(file.dump());
                return json.dump();
            });
        if (!unit_) unit_ = unit;
        try_reading(graph.metadata(Graph::root(), kUsedExtensions), [&](JsonView json) {
            for (const JsonView extension : json.items()) {
                if (known_extensions_.insert(extension.dump()).second)
                    extensions_.push_back(extension.dump());
            }
            return std::string();
        });
        for (const Metadata& item : graph.metadata(Graph::root())) {
            if (item.other || owners_.emplace(item.key.text(), &graph).first->second == &graph)
                root_items_.push_back(redirect(item));
        }
    }

    /// A function names its source file by its place in the module's table.
    Metadata with_file_moved(Metadata item) const {
        if (first_file_ == 0 || item.key.text() != kDebugInfo) return item;
        const std::optional<std::string> moved = try_reading(item.json.text(), [&](JsonView json) {
            return with_member(json, "file", std::to_string(first_file_ + json["file"].nat()));
        });
        if (moved) item.json = Term::string(*moved);
        return item;
    }

    Metadata redirect(Metadata item) {
        if (item.other) item.other = redirect(item.other);
        return item;
    }

    /// A term names a function by its place among those of the same name.
    Term redirect(const Term& term) {
        if (!term.is(Form::Opaque) && !term.is(Form::List) && !term.is(Form::Tuple)) return term;
        if (const auto known = redirected_.find(term); known != redirected_.end()) return known->second;
        std::vector<Term> items;
        for (const Term& item : term.items()) items.push_back(redirect(item));
        if (term.is(Form::List)) return redirected_[term] = Term::list(std::move(items));
        if (term.is(Form::Tuple)) return redirected_[term] = Term::tuple(std::move(items));
        if (term.text() == quoted::kFunction && items.size() >= 2 &&
            items[1].number() < functions_[items[0].text()].size()) {
            const Node function = nodes_[functions_[items[0].text()][items[1].number()].index];
            const std::vector<Node>& namesakes = linked_functions_[linked_.op(function).name()];
            items[0] = Term::string(linked_.op(function).name());
            items[1] = Term::nat(std::ranges::lower_bound(namesakes, function) - namesakes.begin());
        }
        return redirected_[term] = Term::opaque(term.text(), std::move(items), Bound::Copyable);
    }

    Graph& linked_;
    Namesakes linked_functions_;
    std::vector<Metadata> root_items_;
    std::optional<std::string> unit_;
    std::vector<std::string> files_;       // As JSON.
    std::vector<std::string> extensions_;  // As JSON.
    std::set<std::string> known_extensions_;
    std::unordered_map<std::string_view, const Graph*> owners_;  // By key of the root's metadata.

    // For the module at hand.
    std::span<const Node> nodes_;
    Namesakes functions_;
    std::unordered_map<Term, Term> redirected_;
    std::size_t first_file_ = 0;
};

}  // namespace

void merge_metadata(const Modules& modules, const NodeMap& nodes,
                    const std::vector<std::vector<bool>>& is_kept, std::span<const Renaming> renamings,
                    Graph& linked) {
    MetadataMerger merger(linked);
    for (std::size_t i = 0; i < modules.graphs.size(); ++i)
        merger.add(*modules.graphs[i], nodes[i], is_kept[i], renamings[i]);
    merger.finish(modules.graphs.size() > 1);
}

}  // namespace hugrun::linking
