#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {

/// Counts what a package's models hold while they are read, and throws `Error` as soon as their graphs are
/// sure to pass the `Limits`.
class ModelBudget {
  public:
    explicit ModelBudget(const Limits& limits) : limits_(limits) {}

    void add_module();
    /// `depth` counts the regions around the node, where they are known.
    void add_node(model::Node::Kind kind, std::size_t depth = 0);
    void add_region();
    void add_ports(std::size_t count);

  private:
    Limits limits_;
    std::uint64_t modules_ = 0;
    std::uint64_t nodes_ = 0;
    std::uint64_t imports_ = 0;
    std::uint64_t ports_ = 0;
};

/// Charges what one package's graphs hold against its `Limits`, and throws `Error` past them. A small file
/// can ask for much: many nodes may share one wide signature, and lists may splice each other. So what
/// grows that way is also held in proportion to the payload's size.
class ImportBudget {
  public:
    ImportBudget(const Limits& limits, std::size_t payload_size);

    Graph add_module(std::shared_ptr<const Registry> registry);
    /// Adds a node that lies `depth` below the root.
    Node add_node(Graph& graph, Node parent, OpId op, std::size_t depth);
    /// The items of lists and rows, or other memory in words.
    void charge_items(std::uint64_t count);

  private:
    Limits limits_;
    std::size_t payload_size_;
    std::uint64_t modules_ = 0;
    std::uint64_t nodes_ = 0;
    std::uint64_t ports_ = 0;
    std::uint64_t items_ = 0;
};

}  // namespace hugrun
