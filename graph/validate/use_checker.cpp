#include "graph/validate/use_checker.hpp"

#include "extension/fail.hpp"
#include "graph/validate/resources.hpp"

namespace hugrun {

void UseChecker::report_input(InPort port, Diagnostic diagnostic) {
    diagnostic.where = port;
    const bool wants_linear = graph_.op(port.node).input_kind(port.offset) == PortKind::Value &&
                              !graph_.type_of(port).is_copyable();
    if (wants_linear && waiting_.size() < Diagnostics::kMost) {
        waiting_.emplace(Want(graph_.parent(port.node), graph_.type_of(port).hash()), std::move(diagnostic));
    } else {
        validation_.diagnostics.add(std::move(diagnostic));
    }
}

std::vector<Node> UseChecker::run() {
    std::vector<Node> broken;
    Diagnostics& diagnostics = validation_.diagnostics;
    for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics.full(); ++i) {
        const Node node{i};
        if (validation_.is_excused(node)) continue;
        const Op& op = graph_.op(node);
        const bool is_block = op.kind() == OpKind::Block;
        if (!is_block && op.signature().type()[1].is_copyable()) continue;
        const std::span types = op.signature().outputs();
        const std::size_t ports = is_block ? graph_.output_count(node) : types.size();
        for (OutPort port{node, 0}; port.offset < ports && !diagnostics.full(); ++port.offset) {
            if (!is_block && types[port.offset].is_copyable()) continue;
            const std::size_t uses = graph_.targets(port).size();
            if (uses == 1 || (uses > 1 && uses - discounted_[graph_.index_of(port)] <= 1)) continue;
            if (!is_block) {
                report_value(port, uses);
                continue;
            }
            broken.push_back(graph_.parent(node));
            diagnostics.add({.code = Code::SuccessorCount,
                             .where = port,
                             .message = fmt::format("each branch needs one successor, found {}", uses)});
        }
    }
    for (auto& [want, diagnostic] : waiting_) diagnostics.add(std::move(diagnostic));
    return broken;
}

void UseChecker::report_value(OutPort port, std::size_t uses) {
    const Type& type = graph_.type_of(port);
    if (uses > 1) {
        return validation_.diagnostics.add(
            {.code = Code::LinearValueCopied,
             .where = port,
             .message = fmt::format("this {} is linear and must be used exactly once, found {} uses: {}",
                                    to_string(type), uses, describe_all(graph_, graph_.targets(port))),
             .hint = how_to_share(graph_, port),
             .found = to_string(type)});
    }
    const Want want(graph_.parent(port.node), type.hash());
    if (const auto input = waiting_.lower_bound(want); input != waiting_.end() && input->first == want) {
        Diagnostic diagnostic = std::move(waiting_.extract(input).mapped());
        diagnostic.hint = fmt::format("the linear {} at {} is never used: connect it here", to_string(type),
                                      describe(graph_, port));
        return validation_.diagnostics.add(std::move(diagnostic));
    }
    validation_.diagnostics.add(
        {.code = Code::LinearValueDropped,
         .where = port,
         .message = fmt::format("this {} is linear and must be used exactly once, but is never used",
                                to_string(type)),
         .hint = how_to_release(type),
         .found = to_string(type)});
}

}  // namespace hugrun
