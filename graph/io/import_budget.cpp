#include "graph/io/import_budget.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

void check(std::uint64_t used, std::uint64_t limit, std::string_view what) {
    if (used > limit) fail(Code::LimitExceeded, "the file passes the limit of {} {}", limit, what);
}

}  // namespace

Node ImportBudget::add_node(Graph& graph, Node parent, OpId op, std::size_t depth) {
    check(++nodes_, limits_.nodes, "nodes");
    check(ports_ += graph.op(op).input_count() + graph.op(op).output_count(), limits_.ports, "ports");
    check(depth, limits_.nesting, "levels of nested nodes");
    return graph.add_node(parent, op);
}

void ImportBudget::charge_items(std::size_t count) { check(items_ += count, limits_.ports, "items of rows"); }

}  // namespace hugrun
