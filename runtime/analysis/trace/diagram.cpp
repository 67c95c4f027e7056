#include "runtime/analysis/trace/diagram.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::analysis {
namespace {

using Kind = TraceEvent::Kind;

constexpr int kCell = CircuitDiagram::kCell;
constexpr int kBox = 24;
constexpr int kRowGap = 20;
constexpr std::uint64_t kClassicalWire = UINT64_MAX;
constexpr int kClassicalColumns = 4;

std::span<const std::uint64_t> wires_of(const TraceEvent& event) {
    return event.qubits.empty() ? std::span(&kClassicalWire, 1) : std::span(event.qubits);
}

/// Returns how many columns an event takes.
int columns_of(const TraceEvent& event) {
    return event.qubits.empty() ? kClassicalColumns : event.target.size() > 3 ? 2 : 1;
}

void draw_gate(Svg& svg, const TraceEvent& event, int x, std::span<const int> heights) {
    const auto [top, bottom] = std::ranges::minmax(heights);
    if (top != bottom) svg.line(x, top, x, bottom, "link");
    for (const int y : heights.first(event.controls)) svg.circle(x, y, 4, "dot");
    for (const int y : heights.subspan(event.controls)) {
        if (event.controls > 0 && event.target == "Z") {
            svg.circle(x, y, 4, "dot");
        } else if (event.controls > 0 && event.target == "X") {
            svg.circle(x, y, 7, "link");
            svg.path(fmt::format("M{} {}h14m-7 -7v14", x - 7, y), "link");
        } else {
            svg.box(x, y, kBox + 2 + (columns_of(event) - 1) * kCell, kBox, "gate");
            svg.text(x, event.value ? y - 5 : y, event.target, "", 10);
            if (!event.value) continue;
            const double angle = std::get<double>(std::get<Datum::List>(event.value->value)[0].value);
            svg.text(x, y + 5, fmt::format("{:.2g}π", angle), "small", 8);
        }
    }
}

void draw_fault(Svg& svg, const TraceEvent& event, std::size_t number, int x, std::span<const int> heights) {
    const auto [top, bottom] = std::ranges::minmax(heights);
    if (top != bottom) svg.line(x, top, x, bottom, "fault");
    // A name starts with a letter for each qubit or with a short word. What follows is left to the caption.
    const std::string start = event.name.substr(0, event.name.find_first_of(", "));
    const bool has_letter_each =
        start.size() == heights.size() && start.find_first_not_of("IXYZL") == std::string::npos;
    const bool has_no_pauli = start.find_first_not_of('I') == std::string::npos;
    for (std::size_t i = 0; i < heights.size(); ++i) {
        const std::string label = has_no_pauli ? "!" : has_letter_each ? start.substr(i, 1) : start;
        svg.circle(x, heights[i], label == "I" ? 3 : 11, "fault");
        if (label != "I") svg.text(x, heights[i], label, label.size() > 2 ? "inverse small" : "inverse", 5);
    }
    svg.text(x + 14, top - 14, std::to_string(number), "number", 8);
}

}  // namespace

CircuitDiagram::CircuitDiagram(const ShotTrace& trace, std::span<const Entry> entries, int columns)
    : trace_(trace) {
    // For each wire, the first column that nothing is in or crosses.
    std::map<std::uint64_t, int> free_from;
    for (const Entry& entry : entries) {
        for (const std::uint64_t wire : wires_of(*entry.event)) free_from[wire] = 0;
    }
    int after_measurements = 0;
    for (const Entry& entry : entries) {
        const TraceEvent& event = *entry.event;
        const auto [top, bottom] = std::ranges::minmax(wires_of(event));
        const std::ranges::subrange crossed(free_from.find(top), std::next(free_from.find(bottom)));
        int column = event.qubits.empty() ? after_measurements : 0;
        for (const auto& [wire, first_free] : crossed) column = std::max(column, first_free);
        const int width = columns_of(event);
        if (column % columns + width > columns) column += columns - column % columns;
        for (auto& [wire, first_free] : crossed) first_free = column + width;
        if (event.kind == Kind::Measure) after_measurements = std::max(after_measurements, column + 1);

        rows_.resize(std::max<std::size_t>(rows_.size(), column / columns + 1));
        Row& row = rows_[column / columns];
        row.items.push_back({entry, column % columns});
        row.wires.insert(wires_of(event).begin(), wires_of(event).end());
        row.columns = std::max(row.columns, column % columns + width);
    }
}

int CircuitDiagram::width() const {
    int columns = 0;
    for (const Row& row : rows_) columns = std::max(columns, row.columns);
    return kMargin + kCell * columns;
}

std::int64_t CircuitDiagram::height() const {
    std::int64_t total = 0;
    for (const Row& row : rows_) total += kCell * std::ssize(row.wires) + kRowGap;
    return total;
}

void CircuitDiagram::draw(Svg& svg, int left, int top) const {
    for (const Row& row : rows_) {
        Heights heights;
        for (const std::uint64_t wire : row.wires)
            heights[wire] = std::exchange(top, top + kCell) + kCell / 2;
        top += kRowGap;
        draw_wires(svg, row, left, heights);
        for (const auto& [entry, column] : row.items)
            draw_event(svg, entry, left + kMargin + kCell * column + kCell * columns_of(*entry.event) / 2,
                       heights);
    }
}

/// A qubit has a wire only while it is allocated.
void CircuitDiagram::draw_wires(Svg& svg, const Row& row, int left, const Heights& heights) const {
    std::map<std::uint64_t, std::optional<int>> starts;
    for (const auto& [wire, y] : heights) {
        svg.text(left + kMargin - 8, y, wire == kClassicalWire ? "classical" : fmt::format("q{}", wire),
                 "label", 12);
        starts[wire] = left + kMargin - 4;
    }
    const auto end_wire = [&](std::uint64_t wire, int x) {
        if (const std::optional<int> start = std::exchange(starts[wire], std::nullopt))
            svg.line(*start, heights.at(wire), x, heights.at(wire),
                     partial_wires.contains(wire) ? "partial" : "wire");
    };
    for (const auto& [entry, column] : row.items) {
        const TraceEvent& event = *entry.event;
        const int x = left + kMargin + kCell * column + kCell / 2;
        if (event.kind == Kind::Allocate) starts[event.qubits[0]] = x;
        if (event.frees_qubit) end_wire(event.qubits[0], x);
    }
    for (const auto& [wire, y] : heights) end_wire(wire, left + kMargin + kCell * row.columns + 4);
}

void CircuitDiagram::draw_event(Svg& svg, const Entry& entry, int x, const Heights& heights) const {
    const TraceEvent& event = *entry.event;
    std::vector<int> ys;
    for (const std::uint64_t wire : wires_of(event)) ys.push_back(heights.at(wire));
    const int y = ys[0];
    svg.begin_group(to_string(trace_, event));
    if (event.kind == Kind::Gate) {
        draw_gate(svg, event, x, ys);
    } else if (event.kind == Kind::Fault) {
        draw_fault(svg, event, entry.fault_number, x, ys);
    } else if (event.kind == Kind::Allocate || event.kind == Kind::Reset) {
        svg.box(x, y, 20, 16, "plain");
        svg.text(x, y, "|0⟩", "", 3);
    } else if (event.kind == Kind::Free) {
        svg.line(x, y - 7, x, y + 7, "link");
    } else if (event.kind == Kind::Measure) {
        const bool* const bit = std::get_if<bool>(&event.value->value);
        svg.box(x, y, kBox + 2, kBox, "measure");
        svg.text(x, y, "M" + (bit != nullptr ? std::to_string(*bit ? 1 : 0) : to_json(*event.value)), "", 3);
    } else {
        svg.box(x, y, kClassicalColumns * kCell - 6, kBox + 2, "classical");
        svg.text(x, y - 6, event.name, "", 18);
        if (event.value) svg.text(x, y + 6, to_json(*event.value), "small", 28);
    }
    svg.end_group();
}

}  // namespace hugrun::analysis
