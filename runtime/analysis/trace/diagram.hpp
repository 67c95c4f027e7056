#pragma once

#include <set>

#include "hugrun/runtime/trace.hpp"
#include "runtime/analysis/trace/svg.hpp"

namespace hugrun::analysis {

/// Lays some events of a trace out as a circuit, and draws it. Each event goes into the earliest column that
/// it can. Calls and outputs share a wire below the qubits. A long circuit continues in further rows, each of
/// which has only the wires that it uses.
class CircuitDiagram {
  public:
    static constexpr int kCell = 32;
    /// The room for the names of the wires.
    static constexpr int kMargin = 56;

    /// An event, with its number among the shot's faults if it is one.
    struct Entry {
        const TraceEvent* event;
        std::size_t fault_number = 0;
    };

    /// A row has this many columns. The trace must outlive this.
    CircuitDiagram(const ShotTrace& trace, std::span<const Entry> entries, int columns);

    /// The wires of these qubits are dashed, to show that some of their gates are left out.
    std::set<std::uint64_t> partial_wires;

    int width() const;
    std::int64_t height() const;
    void draw(Svg& svg, int left, int top) const;

  private:
    struct Placed {
        Entry entry;
        int column;
    };
    struct Row {
        std::vector<Placed> items;
        /// The qubits that have a wire in it, in order.
        std::set<std::uint64_t> wires;
        int columns = 0;
    };
    using Heights = std::map<std::uint64_t, int>;

    void draw_wires(Svg& svg, const Row& row, int left, const Heights& heights) const;
    void draw_event(Svg& svg, const Entry& entry, int x, const Heights& heights) const;

    const ShotTrace& trace_;
    std::vector<Row> rows_;
};

}  // namespace hugrun::analysis
