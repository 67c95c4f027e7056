#include "graph/io/export_links.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

template <class Ring>
bool has_several(const Ring& ring) {
    return !ring.empty() && std::next(ring.begin()) != ring.end();
}

bool is_link(PortKind kind) { return kind == PortKind::Value || kind == PortKind::Control; }

}  // namespace

LinkExporter::LinkExporter(const Graph& graph, model::Builder& builder)
    : graph_(graph),
      builder_(builder),
      scopes_(graph.node_count()),
      links_(graph.port_count(), model::kAbsent) {
    for (std::uint32_t i = 1; i < graph.node_count(); ++i) {
        const Node parent = graph.parent({i});
        scopes_[i] = graph.op(parent).kind() == OpKind::FuncDefn ? parent : scopes_[parent.index];
    }
}

std::uint32_t LinkExporter::owner(InPort port) const {
    const Graph::Sources sources = graph_.sources(port);
    return sources.empty() || has_several(sources) ? graph_.index_of(port) : graph_.index_of(sources.front());
}

std::uint32_t LinkExporter::owner(OutPort port) const {
    const Graph::Targets targets = graph_.targets(port);
    return targets.empty() ? graph_.index_of(port) : owner(targets.front());
}

model::Id LinkExporter::link(Node node, std::uint32_t owner) {
    model::Region::Scope& counts = counts_[scope_of(node).index];
    ++counts.ports;
    if (links_[owner] == model::kAbsent) links_[owner] = counts.links++;
    return links_[owner];
}

model::Ids LinkExporter::inputs(Node node) {
    const Op& op = graph_.op(node);
    run_.clear();
    for (InPort port{node, 0}; port.offset < graph_.input_count(node); ++port.offset) {
        const PortKind kind = op.input_kind(port.offset);
        const bool has_several_sources = has_several(graph_.sources(port));
        for (const OutPort source : graph_.sources(port)) {
            if (const PortKind other = graph_.op(source.node).output_kind(source.offset); other != kind) {
                fail(Code::PortKindMismatch, "its {} input {} is connected to a {} port", to_string(kind),
                     port.offset, to_string(other));
            }
            if (!is_link(kind)) continue;
            if (scope_of(source.node) != scope_of(node))
                fail(Code::OutOfScope, "its input {} comes from another function", port.offset);
            if (has_several_sources && has_several(graph_.targets(source))) {
                fail(Code::SeveralSources, "the edges at its input {} join several outputs to several inputs",
                     port.offset);
            }
        }
        if (is_link(kind)) run_.push_back(link(node, owner(port)));
    }
    return builder_.run(run_);
}

model::Ids LinkExporter::outputs(Node node) {
    run_.clear();
    for (OutPort port{node, 0}; port.offset < graph_.output_count(node); ++port.offset) {
        if (is_link(graph_.op(node).output_kind(port.offset))) run_.push_back(link(node, owner(port)));
    }
    return builder_.run(run_);
}

}  // namespace hugrun
