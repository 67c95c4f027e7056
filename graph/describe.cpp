#include "hugrun/graph/describe.hpp"

#include <algorithm>
#include <unordered_set>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "graph/diagnostics.hpp"
#include "graph/io/envelope.hpp"

namespace hugrun {
namespace {

/// The metadata is an object with a name and a version. Any other JSON is shown as it is.
void read_generator(const Graph& graph, ModuleSummary& summary) {
    const std::optional<std::string_view> json = graph.metadata(Graph::root(), "core.generator");
    if (!json) return;
    try {
        const JsonDocument document(*json, Code::MalformedModel, "the generator");
        const JsonView root = document.root();
        summary.generator = root.is_string() ? root.string() : root["name"].string();
        if (const auto version = root.is_object() ? root.find("version") : std::nullopt)
            summary.generator_version = version->string();
    } catch (const Error&) {
        summary.generator = *json;
    }
}

std::optional<std::string> entry_point_of(const Graph& graph) {
    const Node entry = graph.entry_point();
    if (entry == Graph::root()) return std::nullopt;
    const std::optional<Node> function = graph.enclosing_function(entry);
    if (function == entry) return graph.op(entry).name();
    return describe(graph, entry) + (function ? " in " + graph.op(*function).name() : "");
}

ModuleSummary summarise_module(const Graph& graph) {
    ModuleSummary summary{
        .entry_point = entry_point_of(graph), .nodes = graph.node_count(), .edges = graph.edge_count()};
    read_generator(graph, summary);
    std::vector<std::uint32_t> sizes(graph.node_count(), 1);
    for (Node node{graph.node_count() - 1}; node != Graph::root(); --node.index)
        sizes[graph.parent(node).index] += sizes[node.index];
    for (const Node node : graph.children(Graph::root())) {
        const Op& op = graph.op(node);
        if (graph.enclosing_function(node) != node) continue;
        summary.functions.push_back(
            {op.name(), op.scheme(), op.visibility(), op.kind() == OpKind::FuncDefn, sizes[node.index]});
    }
    return summary;
}

/// Gathers the extensions that a package's ops and types come from.
class ExtensionCensus {
  public:
    explicit ExtensionCensus(const Package& package) : package_(package) {}

    void add_op(const Graph& graph, const Op& op) {
        add_term(graph, op.signature().type());
        add_term(graph, op.scheme().body.type());
        for (const Term& term : op.scheme().parameters) add_term(graph, term);
        for (const Term& term : op.arguments()) add_term(graph, term);
        if (op.value()) add_term(graph, op.value().type());
        if (op.kind() != OpKind::Extension) return;
        std::optional<Version> version = op.extension_op().version;
        try {
            if (!version) version = graph.registry().resolve(op.extension_op()).version;
        } catch (const Error&) {
            unversioned_.emplace(extension_of(op.name()), &graph.registry());
            return;
        }
        add_use(extension_of(op.name()), version, graph.registry());
    }

    void add_use(std::string_view name, std::optional<Version> version, const Registry& registry) {
        const auto [entry, is_new] = entries_.try_emplace({std::string(name), version});
        if (!is_new) return;
        ExtensionSummary& summary = entry->second = {std::string(name), version, true};
        summary.is_built_in = Registry().find(name, version) != nullptr;
        for (const auto& extension : package_.extensions) {
            if (extension->name() != name || (version && !extension->version().satisfies(*version))) continue;
            summary.is_bundled = true;
            used_.insert(extension.get());
        }
        summary.is_supplied =
            !summary.is_built_in && !summary.is_bundled && registry.find(name, version) != nullptr;
    }

    std::vector<ExtensionSummary> finish() {
        for (const auto& [name, registry] : unversioned_) {
            const auto next = entries_.lower_bound({name, std::nullopt});
            if (next != entries_.end() && next->first.first == name) continue;
            const Extension* extension = registry->find(name);
            add_use(name, extension != nullptr ? std::optional(extension->version()) : std::nullopt,
                    *registry);
        }
        for (const auto& extension : package_.extensions) {
            if (used_.contains(extension.get())) continue;
            const bool is_built_in = Registry().find(extension->name(), extension->version()) != nullptr;
            entries_[{extension->name(), extension->version()}] = {extension->name(), extension->version(),
                                                                   false, true, is_built_in};
        }
        std::vector<ExtensionSummary> summaries;
        for (auto& [key, summary] : entries_) summaries.push_back(std::move(summary));
        return summaries;
    }

  private:
    void add_term(const Graph& graph, const Term& term) {
        if (!seen_.insert(term).second) return;
        if (term.is(Form::Opaque)) unversioned_.emplace(extension_of(term.text()), &graph.registry());
        for (const Term& item : term.items()) add_term(graph, item);
    }

    const Package& package_;
    std::map<std::pair<std::string, std::optional<Version>>, ExtensionSummary> entries_;
    std::map<std::string, const Registry*> unversioned_;
    std::unordered_set<const Extension*> used_;
    std::unordered_set<Term> seen_;
};

}  // namespace

EnvelopeSummary summarise_envelope(std::string_view envelope) {
    // Only a byte-order mark and spaces can come before the header.
    envelope.remove_prefix(std::min(envelope.find_first_not_of("\xef\xbb\xbf \t\r\n"), envelope.size()));
    if (!envelope.starts_with(kEnvelopeMagic) || envelope.size() < kEnvelopeHeaderSize) return {};
    return {static_cast<unsigned char>(envelope[kEnvelopeHeaderSize - 2]),
            envelope[kEnvelopeHeaderSize - 1] == kCompressedPayload};
}

std::string to_string(const EnvelopeSummary& envelope) {
    if (!envelope.format) return "legacy JSON without a header";
    const auto format = static_cast<Format>(*envelope.format);
    const bool is_model = std::ranges::count(kFormats, format) > 0;
    return fmt::format("{} ({}{}){}", *envelope.format,
                       !is_model         ? "legacy JSON"
                       : is_text(format) ? "text"
                                         : "binary",
                       carries_definitions(format) ? " with extensions" : "",
                       envelope.is_compressed ? ", compressed with zstd" : "");
}

PackageSummary summarise(const Package& package) {
    PackageSummary summary;
    ExtensionCensus census(package);
    std::map<std::string_view, std::size_t> counts;
    for (const Graph& graph : package.modules) {
        summary.modules.push_back(summarise_module(graph));
        for (const auto& [name, version] : graph.requirements())
            census.add_use(name, version, graph.registry());
        std::vector<std::size_t> uses(graph.op_count());
        for (Node node; node.index < graph.node_count(); ++node.index)
            ++uses[static_cast<std::size_t>(graph.op_id(node))];
        for (std::uint32_t id = 0; id < uses.size(); ++id) {
            if (uses[id] == 0) continue;
            const Op& op = graph.op(OpId{id});
            counts[op.kind() == OpKind::Extension ? op.name() : to_string(op.kind())] += uses[id];
            census.add_op(graph, op);
        }
    }
    summary.extensions = census.finish();
    summary.op_counts.assign(counts.begin(), counts.end());
    std::ranges::stable_sort(summary.op_counts, std::greater(), &std::pair<std::string, std::size_t>::second);
    return summary;
}

}  // namespace hugrun
