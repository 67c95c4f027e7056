#include "graph/io/legacy_reader.hpp"

#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/io/legacy_ops.hpp"

namespace hugrun {
namespace {

class LegacyReader : TermReader::Observer {
  public:
    LegacyReader(Graph& graph, ImportBudget& budget) : graph_(graph), budget_(budget), terms_(*this) {}

    void read(JsonView module) {
        const std::optional<JsonView> version = module.find("version");
        if (!version || version->string() != "live") {
            fail(Code::UnsupportedFormat,
                 "the module has {}, so it is in a pre-release format; hugrun reads \"live\"",
                 version ? "the version " + printable(version->dump()) : "no version");
        }
        const std::vector<JsonView> nodes = module["nodes"].items();
        if (nodes.empty()) module["nodes"].reject("a module needs a root node");
        at(nodes[0], [&] { add_root(nodes[0]); });
        for (const JsonView json : std::span(nodes).subspan(1)) {
            at(json, [&] { add(node(json["parent"], "a parent must come before its children"), op(json)); });
        }
        for (const JsonView json : module["edges"].items()) at(json, [&] { add_edge(json); });
        if (const std::optional<JsonView> entry = module.find("entrypoint"))
            graph_.set_entry_point(node(*entry));
        if (const std::optional<JsonView> metadata = module.find("metadata")) add_metadata(*metadata);
    }

  private:
    /// The `tket` extensions were called `tket2` at first, and files of that time often carry no definitions.
    std::string extension_name(std::string_view written) override {
        const bool is_renamed = written.starts_with("tket2.") && graph_.registry().find(written) == nullptr;
        return is_renamed ? fmt::format("tket{}", written.substr(5)) : std::string(written);
    }

    void on_version(std::string_view extension, Version version) override {
        graph_.require({std::string(extension), version});
    }

    /// Gives the path of `json` to the errors that have none.
    template <class Action>
    static void at(JsonView json, Action action) {
        try {
            action();
        } catch (const Error& error) {
            if (std::string_view(error.what()).starts_with(json.subject())) throw;
            fail(error.code(), "{}: {}", json.place(), error.what());
        }
    }

    Node node(JsonView index, std::string_view problem = "there is no such node") const {
        if (index.nat() >= graph_.node_count() - padding_) index.reject(problem);
        return {static_cast<std::uint32_t>(index.nat()) + padding_};
    }

    /// Nodes that differ only in their parent share one op.
    OpId op(JsonView json) {
        std::string key;
        for (const auto& [name, value] : json.members()) {
            if (name != "parent") key.append(json_quoted(name)).append(value.dump());
        }
        if (const auto known = ops_.find(key); known != ops_.end()) return known->second;
        Op op = read_legacy_op(json, terms_);
        if (op.kind() == OpKind::Extension) check_era(op.extension_op(), json.find("signature"));
        return ops_[std::move(key)] = graph_.add_op(std::move(op));
    }

    /// Signatures listed the extensions that they need until HUGR's first stable format. An op of that time
    /// that fits no definition is out of date rather than wrong.
    void check_era(const ExtensionOp& op, std::optional<JsonView> signature) const {
        if (!signature || (!signature->find("runtime_reqs") && !signature->find("extension_reqs"))) return;
        try {
            graph_.registry().resolve(op);
        } catch (const Error& error) {
            fail(Code::UnsupportedFormat,
                 "the file is in a pre-release format, and its ops have changed since: {}", error.what());
        }
    }

    Node add(Node parent, OpId op) {
        depths_.push_back(depths_[parent.index] + 1);
        return budget_.add_node(graph_, parent, op, depths_.back());
    }

    void add_root(JsonView json) {
        if (json["parent"].nat() != 0)
            json["parent"].reject("the first node is the root, and so its own parent");
        const Op root = read_legacy_op(json, terms_);
        if (root.kind() == OpKind::Module) return;
        if (root.kind() != OpKind::FuncDefn && (!root.is_dataflow() || !root.is_container())) {
            fail(Code::WrongParent, "{} cannot be the root", to_string(root));
        }
        const Node node = root.is_dataflow() ? add_in_main(root) : add(Graph::root(), graph_.add_op(root));
        graph_.set_entry_point(node);
        padding_ = node.index;
    }

    Node add_in_main(const Op& op) {
        const std::span inputs = op.signature().inputs();
        const std::span outputs = op.signature().outputs();
        const Node main = add(Graph::root(), graph_.add_op(Op::function("main", op.signature())));
        const Node input = add(main, graph_.add_op(Op::input({inputs.begin(), inputs.end()})));
        const Node output = add(main, graph_.add_op(Op::output({outputs.begin(), outputs.end()})));
        const Node node = add(main, graph_.add_op(op));
        for (std::uint32_t i = 0; i < inputs.size(); ++i) graph_.connect({input, i}, {node, i});
        for (std::uint32_t i = 0; i < outputs.size(); ++i) graph_.connect({node, i}, {output, i});
        return node;
    }

    /// A port with no number is the order port, or a block's first control port.
    template <class Port>
    Port port(JsonView json) const {
        const std::vector<JsonView> pair = json.items();
        if (pair.size() != 2) json.reject("expected a node and a port");
        const Node owner = node(pair[0]);
        if (!pair[1].is_null()) {
            return {owner, static_cast<std::uint32_t>(std::min<std::uint64_t>(pair[1].nat(), UINT32_MAX))};
        }
        const Op& op = graph_.op(owner);
        constexpr bool kIsInput = std::is_same_v<Port, InPort>;
        const std::uint32_t count = kIsInput ? op.input_count() : op.output_count();
        const std::uint32_t offset = op.is_dataflow() ? count - 1 : 0;
        if (count == 0 || (kIsInput ? op.input_kind(offset) : op.output_kind(offset)) < PortKind::Order) {
            fail(Code::NoSuchPort, "node {} ({}) has no order {}", owner.index, to_string(op),
                 kIsInput ? "input" : "output");
        }
        return {owner, offset};
    }

    void add_edge(JsonView json) {
        const std::vector<JsonView> ends = json.items();
        if (ends.size() != 2) json.reject("an edge has two ends");
        const auto source = port<OutPort>(ends[0]);
        graph_.connect(source, port<InPort>(ends[1]));
    }

    void add_metadata(JsonView json) {
        std::uint32_t index = padding_;
        for (const JsonView items : json.items()) {
            const Node owner{index++};
            if (items.is_null()) continue;
            if (owner.index >= graph_.node_count()) items.reject("there is no node for this metadata");
            for (const auto& [key, value] : items.members()) {
                graph_.add_metadata(owner, {Term::string(key), Term::string(value.dump())});
            }
        }
    }

    Graph& graph_;
    ImportBudget& budget_;
    TermReader terms_;
    std::uint32_t padding_ = 0;  // The number of nodes that wrap the file's root.
    std::vector<std::uint32_t> depths_ = {0};
    std::unordered_map<std::string, OpId> ops_;
};

}  // namespace

Graph read_legacy_module(JsonView json, std::shared_ptr<const Registry> registry, ImportBudget& budget) {
    Graph graph = budget.add_module(std::move(registry));
    LegacyReader(graph, budget).read(json);
    return graph;
}

}  // namespace hugrun
