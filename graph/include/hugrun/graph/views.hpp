#pragma once

#include <boost/graph/graph_traits.hpp>
#include <boost/graph/properties.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/iterator_facade.hpp>

#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {

/// The children of one node as a Boost.Graph, without a copy. Vertex i is child i.
///
/// An out-edge that enters a descendant of a sibling leads to that sibling, so in a dataflow region the
/// view has a path wherever one node must run before another. Edges that leave the region are left out.
/// In-edges are those that join two children directly: all of them, for the blocks of a CFG.
class RegionView {
  public:
    using vertex_descriptor = std::uint32_t;
    struct edge_descriptor {
        vertex_descriptor source = 0;
        vertex_descriptor target = 0;
        friend bool operator==(const edge_descriptor&, const edge_descriptor&) = default;
    };

    template <bool kOutgoing>
    class EdgeIterator : public boost::iterator_facade<EdgeIterator<kOutgoing>, edge_descriptor,
                                                       boost::forward_traversal_tag, edge_descriptor> {
      public:
        EdgeIterator() = default;
        EdgeIterator(const RegionView& view, vertex_descriptor vertex) : view_(&view), here_(vertex) {
            settle();
        }

      private:
        friend class boost::iterator_core_access;
        using Ends = std::conditional_t<kOutgoing, Graph::Targets, Graph::Sources>;

        edge_descriptor dereference() const {
            return kOutgoing ? edge_descriptor{here_, there_} : edge_descriptor{there_, here_};
        }
        bool equal(const EdgeIterator& other) const { return end_ == other.end_; }
        void increment() {
            ++end_;
            settle();
        }

        /// Moves on to the first edge that stays in the region.
        void settle() {
            const Graph& graph = view_->hierarchy_->graph();
            const Node node = view_->node(here_);
            const std::uint32_t ports = kOutgoing ? graph.output_count(node) : graph.input_count(node);
            while (true) {
                for (; end_ != typename Ends::iterator(); ++end_) {
                    const auto sibling = view_->hierarchy_->child_towards(view_->parent_, (*end_).node);
                    if (!sibling || (!kOutgoing && sibling != (*end_).node)) continue;
                    there_ = view_->hierarchy_->position(*sibling);
                    return;
                }
                if (next_port_ == ports) return;
                if constexpr (kOutgoing) {
                    end_ = graph.targets({node, next_port_++}).begin();
                } else {
                    end_ = graph.sources({node, next_port_++}).begin();
                }
            }
        }

        const RegionView* view_ = nullptr;
        vertex_descriptor here_ = 0;
        vertex_descriptor there_ = 0;
        std::uint32_t next_port_ = 0;
        typename Ends::iterator end_;
    };

    struct traversal_category : boost::bidirectional_graph_tag, boost::vertex_list_graph_tag {};
    using directed_category = boost::bidirectional_tag;
    using edge_parallel_category = boost::allow_parallel_edge_tag;
    using vertex_iterator = boost::counting_iterator<vertex_descriptor>;
    using out_edge_iterator = EdgeIterator<true>;
    using in_edge_iterator = EdgeIterator<false>;
    using vertices_size_type = std::uint32_t;
    using edges_size_type = std::size_t;
    using degree_size_type = std::size_t;

    RegionView(const Hierarchy& hierarchy, Node parent)
        : hierarchy_(&hierarchy), parent_(parent), children_(hierarchy.children(parent)) {}

    Node node(vertex_descriptor vertex) const { return children_[vertex]; }
    static vertex_descriptor null_vertex() { return UINT32_MAX; }

    friend vertices_size_type num_vertices(const RegionView& view) {
        return static_cast<vertices_size_type>(view.children_.size());
    }
    friend std::pair<vertex_iterator, vertex_iterator> vertices(const RegionView& view) {
        return {vertex_iterator(0), vertex_iterator(num_vertices(view))};
    }
    friend std::pair<out_edge_iterator, out_edge_iterator> out_edges(vertex_descriptor v,
                                                                     const RegionView& view) {
        return {{view, v}, {}};
    }
    friend std::pair<in_edge_iterator, in_edge_iterator> in_edges(vertex_descriptor v,
                                                                  const RegionView& view) {
        return {{view, v}, {}};
    }
    friend degree_size_type out_degree(vertex_descriptor v, const RegionView& view) {
        return std::distance(out_edge_iterator(view, v), {});
    }
    friend degree_size_type in_degree(vertex_descriptor v, const RegionView& view) {
        return std::distance(in_edge_iterator(view, v), {});
    }
    friend degree_size_type degree(vertex_descriptor v, const RegionView& view) {
        return in_degree(v, view) + out_degree(v, view);
    }
    friend vertex_descriptor source(edge_descriptor edge, const RegionView& /*view*/) { return edge.source; }
    friend vertex_descriptor target(edge_descriptor edge, const RegionView& /*view*/) { return edge.target; }
    friend auto get(boost::vertex_index_t /*property*/, const RegionView& /*view*/) {
        return boost::typed_identity_property_map<vertex_descriptor>();
    }

  private:
    const Hierarchy* hierarchy_;
    Node parent_;
    std::span<const Node> children_;
};

}  // namespace hugrun

template <>
struct boost::property_map<hugrun::RegionView, boost::vertex_index_t> {
    using type = boost::typed_identity_property_map<std::uint32_t>;
    using const_type = type;
};
