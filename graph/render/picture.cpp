// A container is a frame, and a frame has no ports. Its edges end at its head, the box where it starts, and
// start at its foot, the box where it ends. For a body these are its Input and Output, so that a wire can be
// followed down the page through every level.

#include "graph/render/picture.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/render/labels.hpp"
#include "graph/validate/checks.hpp"

namespace hugrun::render {
namespace {

constexpr std::size_t kNoBox = SIZE_MAX;

class Composer {
  public:
    Composer(Picture& picture, const Graph& graph, std::string_view prefix)
        : picture_(picture), graph_(graph), hierarchy_(graph), prefix_(prefix), places_(graph.node_count()) {
        for (const Diagnostic& fault : validate(hierarchy_)) {
            if (const std::optional<Node> node = node_of(fault.where)) faults_.emplace(*node, fault.code);
        }
    }

    void add(std::span<const Node> tops) {
        const std::size_t first_arrow = picture_.arrows.size();
        for (const Node top : tops) add_tree(top);
        for (const Node node : drawn_) add_edges(node);
        add_spacers(first_arrow);
    }

  private:
    struct Place {
        std::size_t head = kNoBox;
        std::size_t foot = kNoBox;
        /// Of a block that its CFG's entry reaches, from 1: an edge to no later block closes a loop.
        std::uint32_t rank = 0;
        bool is_inside = false;
    };

    Place& place(Node node) { return places_[node.index]; }
    OpKind kind(Node node) const { return graph_.op(node).kind(); }
    bool is_frame(Node node) const { return !hierarchy_.children(node).empty(); }
    std::string id(std::string_view letter, Node node) const {
        return fmt::format("{}{}{}", prefix_, letter, node.index);
    }

    /// The child at this place, if it is a box of this kind.
    std::optional<Node> leaf(Node parent, std::size_t position, OpKind wanted) const {
        const std::span children = hierarchy_.children(parent);
        if (position >= children.size() || kind(children[position]) != wanted || is_frame(children[position]))
            return std::nullopt;
        return children[position];
    }

    /// The one node that feeds a static input.
    std::optional<Node> static_source(Node node) const {
        const Op& op = graph_.op(node);
        const InPort port{node, static_cast<std::uint32_t>(op.signature().inputs().size())};
        if (port.offset >= op.input_count() || op.input_kind(port.offset) != PortKind::Static)
            return std::nullopt;
        const Graph::Sources sources = graph_.sources(port);
        if (sources.empty() || ++sources.begin() != sources.end()) return std::nullopt;
        return sources.front().node;
    }

    /// Whether this edge is from a constant to a load, whose box shows the value.
    bool is_folded(OutPort source, InPort target) const {
        return kind(source.node) == OpKind::Const && kind(target.node) == OpKind::LoadConstant &&
               target.offset == 0 && static_source(target.node) == source.node;
    }

    bool is_hidden(Node node) const {
        if (kind(node) != OpKind::Const || is_frame(node) || faults_.contains(node)) return false;
        const Graph::Targets targets = graph_.targets({node, 0});
        return !targets.empty() && std::ranges::all_of(targets, [&](InPort target) {
            return is_folded({node, 0}, target);
        });
    }

    const std::string& label_of(const Type& type) {
        const auto [entry, is_new] = type_labels_.try_emplace(type);
        if (is_new) entry->second = type_label(type);
        return entry->second;
    }

    Item label(Node node) const {
        const std::optional<Node> source = static_source(node);
        Item item = label_op(graph_.op(node), source ? &graph_.op(*source) : nullptr);
        if (kind(node) == OpKind::Case || kind(node) == OpKind::Block)
            item.title += fmt::format(" {}", number_of(node));
        if (node == graph_.entry_point() && node != Graph::root()) item.notes.emplace_back("entry point");
        if (const auto fault = faults_.find(node); fault != faults_.end()) {
            item.role = Role::Fault;
            item.notes.push_back(fmt::format("node {}: {}", node.index, to_string(fault->second)));
        }
        return item;
    }

    /// Blocks are counted without the exit, which comes second.
    std::uint32_t number_of(Node node) const {
        const std::uint32_t position = hierarchy_.position(node);
        return kind(node) == OpKind::Block && position > 1 ? position - 1 : position;
    }

    std::size_t add_item(Item item, std::string name) {
        item.id = std::move(name);
        picture_.items.push_back(std::move(item));
        return picture_.items.size() - 1;
    }

    void add_box(Node node) {
        Item box = label(node);
        const Signature& signature = graph_.op(node).signature();
        box.inputs = signature.inputs().size();
        for (std::size_t i = 0; const Type& type : signature.outputs()) {
            const bool is_passed_on = i < box.inputs && signature.inputs()[i] == type;
            const bool is_plain =
                kind(node) == OpKind::LoadConstant && (type == types::boolean() || type == types::tuple({}));
            box.outputs.push_back(is_passed_on || is_plain ? "" : label_of(type));
            ++i;
        }
        place(node).head = place(node).foot = add_item(std::move(box), id("n", node));
    }

    void add_tree(Node top) {
        struct Step {
            Node node;
            bool closes;
        };
        std::vector<Step> steps{{top, false}};
        while (!steps.empty()) {
            const auto [node, closes] = steps.back();
            steps.pop_back();
            if (closes) {
                close(node);
                continue;
            }
            if (is_hidden(node)) continue;
            place(node).is_inside = true;
            drawn_.push_back(node);
            if (!is_frame(node)) {
                add_box(node);
                continue;
            }
            Item frame = label(node);
            frame.kind = Item::Kind::Open;
            add_item(std::move(frame), id("f", node));
            steps.push_back({node, true});
            const std::span children = hierarchy_.children(node);
            for (std::size_t i = children.size(); i-- > 0;) steps.push_back({children[i], false});
        }
    }

    /// Finds or makes the head and the foot, once the children are in place.
    void close(Node node) {
        const Op& op = graph_.op(node);
        const std::optional<Node> input =
            op.has_dataflow_body() ? leaf(node, 0, OpKind::Input) : std::nullopt;
        const std::optional<Node> output = op.has_dataflow_body()     ? leaf(node, 1, OpKind::Output)
                                           : op.kind() == OpKind::Cfg ? leaf(node, 1, OpKind::ExitBlock)
                                                                      : std::nullopt;
        const bool chooses = op.kind() == OpKind::Conditional;
        Place& here = place(node);
        here.head =
            input ? place(*input).head
                  : add_item({.role = Role::Boundary, .title = chooses ? "match" : "enter"}, id("h", node));
        here.foot =
            output ? place(*output).foot
                   : add_item({.role = Role::Boundary, .title = chooses ? "merge" : "leave"}, id("t", node));
        picture_.items[here.head].inputs = op.signature().inputs().size();
        for (const Type& type : op.signature().outputs())
            picture_.items[here.foot].outputs.push_back(label_of(type));
        picture_.items.push_back({.kind = Item::Kind::Close});

        if (chooses) add_cases(node);
        if (op.kind() == OpKind::Cfg) add_entry(node);
        if (op.kind() == OpKind::TailLoop) add_control(here.foot, here.head, "repeat", true);
    }

    void add_control(std::size_t from, std::size_t to, std::string text = {}, bool returns = false) {
        picture_.arrows.push_back({{from}, {to}, Stroke::Control, std::move(text), returns});
    }

    void add_cases(Node conditional) {
        const Type& sum = graph_.op(conditional).signature().inputs()[0];
        for (const Node child : hierarchy_.children(conditional)) {
            if (kind(child) != OpKind::Case) continue;
            add_control(place(conditional).head, place(child).head,
                        variant_label(sum, hierarchy_.position(child)));
            add_control(place(child).foot, place(conditional).foot);
        }
    }

    void add_entry(Node cfg) {
        const Node entry = hierarchy_.children(cfg)[0];
        if (kind(entry) != OpKind::Block) return;
        add_control(place(cfg).head, place(entry).head);
        for (std::uint32_t rank = 0; const Node block : hierarchy_.reachable_blocks(cfg))
            place(block).rank = ++rank;
    }

    void add_edges(Node node) {
        for (InPort port{node, 0}; port.offset < graph_.input_count(node); ++port.offset) {
            for (const OutPort source : graph_.sources(port)) add_edge(source, port);
        }
        // The callers of a function are no part of it, but an edge that escapes by mistake is.
        for (OutPort port{node, 0}; port.offset < graph_.output_count(node); ++port.offset) {
            if (graph_.op(node).output_kind(port.offset) == PortKind::Static) continue;
            for (const InPort target : graph_.targets(port)) {
                if (!place(target.node).is_inside) add_edge(port, target);
            }
        }
    }

    void add_edge(OutPort source, InPort target) {
        if (is_folded(source, target)) return;
        for (const Node end : {source.node, target.node}) {
            if (place(end).head == kNoBox) add_box(end);
        }
        const Place& from = place(source.node);
        const Place& to = place(target.node);
        const Op& op = graph_.op(source.node);
        Arrow arrow{{from.foot}, {to.head}};
        if (graph_.op(target.node).input_kind(target.offset) == PortKind::Value)
            arrow.to.port = target.offset;
        switch (op.output_kind(source.offset)) {
            case PortKind::Value:
                arrow.from.port = source.offset;
                arrow.stroke = graph_.type_of(source).is_copyable() ? Stroke::Copyable : Stroke::Linear;
                arrow.label = label_of(graph_.type_of(source));
                break;
            case PortKind::Order: arrow.stroke = Stroke::Order; break;
            case PortKind::Static:
                arrow.from.box = from.head;
                arrow.stroke = Stroke::Static;
                break;
            case PortKind::Control:
                arrow.stroke = Stroke::Control;
                if (op.output_count() > 1)
                    arrow.label = variant_label(op.scheme().body.outputs()[0], source.offset);
                arrow.returns = to.rank != 0 && to.rank <= from.rank;
        }
        picture_.arrows.push_back(std::move(arrow));
    }

    /// Ties what nothing precedes to the head of its body, and what nothing follows to the foot.
    void add_spacers(std::size_t first_arrow) {
        std::vector<bool> is_reached(picture_.items.size());
        std::vector<bool> leads_on(picture_.items.size());
        for (const Arrow& arrow : std::span(picture_.arrows).subspan(first_arrow)) {
            if (arrow.stroke == Stroke::Static || arrow.returns) continue;
            leads_on[arrow.from.box] = true;
            is_reached[arrow.to.box] = true;
        }
        for (const Node node : drawn_) {
            const Node parent = graph_.parent(node);
            if (!place(parent).is_inside || !graph_.op(parent).has_dataflow_body()) continue;
            const Place& here = place(node);
            const Place& body = place(parent);
            const auto tie = [&](std::size_t from, std::size_t to) {
                picture_.arrows.push_back({{from}, {to}, Stroke::Spacer});
            };
            if (here.head != body.head && !is_reached[here.head]) tie(body.head, here.head);
            if (here.foot != body.foot && here.head != body.head && !leads_on[here.foot])
                tie(here.foot, body.foot);
        }
    }

    Picture& picture_;
    const Graph& graph_;
    const Hierarchy hierarchy_;
    std::string_view prefix_;
    std::vector<Place> places_;  // By node.
    std::vector<Node> drawn_;
    std::map<Node, Code> faults_;
    std::unordered_map<Type, std::string> type_labels_;
};

}  // namespace

void add_trees(Picture& picture, const Graph& graph, std::span<const Node> tops, std::string_view prefix) {
    Composer(picture, graph, prefix).add(tops);
}

}  // namespace hugrun::render
