#include "graph/io/import_budget.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

constexpr std::uint64_t kMaxModules = 65536;
constexpr std::uint64_t kMaxImports = std::uint64_t{1} << 20;
constexpr std::uint64_t kFreeItems = std::uint64_t{1} << 23;
constexpr std::uint64_t kItemsPerByte = 4;

constexpr std::string_view kNodes = "nodes (--max-nodes)";
constexpr std::string_view kPorts = "ports (--max-ports)";
constexpr std::string_view kLevels = "levels of nested nodes (--max-nesting)";

void check(std::uint64_t used, std::uint64_t limit, std::string_view what) {
    if (used > limit) fail(Code::LimitExceeded, "the file passes the limit of {} {}", limit, what);
}

}  // namespace

void ModelBudget::add_module() { check(++modules_, kMaxModules, "modules"); }
void ModelBudget::add_region() { check(++nodes_, limits_.nodes, kNodes); }

// A CFG's source link is on no port, but its exit block's port and its own order ports make up for that.
void ModelBudget::add_ports(std::size_t count) { check(ports_ += count, limits_.ports, kPorts); }

void ModelBudget::add_node(model::Node::Kind kind, std::size_t depth) {
    if (kind >= model::Node::Kind::Import) return check(++imports_, kMaxImports, "imported symbols");
    check(++nodes_, limits_.nodes, kNodes);
    check(depth, limits_.nesting, kLevels);
}

ImportBudget::ImportBudget(const Limits& limits, std::size_t payload_size)
    : limits_(limits), payload_size_(payload_size) {}

Graph ImportBudget::add_module(std::shared_ptr<const Registry> registry) {
    check(++modules_, kMaxModules, "modules");
    check(++nodes_, limits_.nodes, kNodes);
    return Graph(std::move(registry));
}

Node ImportBudget::add_node(Graph& graph, Node parent, OpId op, std::size_t depth) {
    const std::uint64_t ports = std::uint64_t{graph.op(op).input_count()} + graph.op(op).output_count();
    check(++nodes_, limits_.nodes, kNodes);
    check(ports_ += ports, limits_.ports, kPorts);
    check(depth, limits_.nesting, kLevels);
    charge_items(ports);
    return graph.add_node(parent, op);
}

void ImportBudget::charge_items(std::uint64_t count) {
    const std::uint64_t allowance = kFreeItems + kItemsPerByte * payload_size_;
    if ((items_ += count) <= allowance) return;
    fail(Code::LimitExceeded,
         "shared terms expand past {} items and ports, the limit for a payload of {} bytes", allowance,
         payload_size_);
}

}  // namespace hugrun
