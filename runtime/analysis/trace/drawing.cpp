// Composes the picture of a shot: its whole circuit or, if that is too large, a map and close-ups.

#include <algorithm>
#include <filesystem>

#include "extension/fail.hpp"
#include "runtime/analysis/trace/diagram.hpp"

namespace hugrun {
namespace analysis {
namespace {

using Entry = CircuitDiagram::Entry;
using Kind = TraceEvent::Kind;

constexpr int kBorder = 16;
constexpr int kLine = 18;
constexpr int kColumns = 32;
constexpr int kFullWidth = CircuitDiagram::kMargin + kColumns * CircuitDiagram::kCell;

/// A circuit is drawn whole if it has at most so many events and is at most so many pixels tall.
constexpr std::size_t kMostEvents = 20'000;
constexpr int kTallest = 8'000;
/// So many faults are described beside a whole circuit, and so many get a close-up.
constexpr std::size_t kMostListed = 40;
constexpr std::size_t kMostCloseUps = 24;

class Picture {
  public:
    explicit Picture(const ShotTrace& trace) : trace_(trace) {
        for (const TraceEvent& event : trace.events) {
            if (event.kind == Kind::Fault) faults_.push_back(entries_.size());
            entries_.push_back({&event, event.kind == Kind::Fault ? faults_.size() : 0});
        }
    }

    std::string draw() && {
        const auto count = [&](Kind kind, std::string_view noun) {
            return counted(std::ranges::count(trace_.events, kind, &TraceEvent::kind), noun);
        };
        write(fmt::format("Shot {} of seed {}: {}, {}, {}{}", trace_.shot, trace_.seed,
                          count(Kind::Gate, "gate"), count(Kind::Measure, "measurement"),
                          count(Kind::Fault, "fault"), trace_.result ? "" : ", not finished"),
              "title");
        top_ += kLine / 2;
        if (!draw_whole()) {
            draw_map();
            faults_.empty() ? draw_start() : draw_close_ups();
        }
        return svg_.document(width_ + 2 * kBorder, top_ + kBorder);
    }

  private:
    void write(const std::string& text, std::string_view style) {
        constexpr std::size_t kLongest = 150;
        constexpr int kWidestCharacter = 8;
        svg_.text(kBorder, top_ + kLine / 2, text, style, kLongest);
        top_ += kLine;
        width_ = std::max(
            width_,
            std::min(kFullWidth, kWidestCharacter * static_cast<int>(std::min(text.size(), kLongest))));
    }

    std::string describe_fault(const Entry& entry) const {
        const TraceEvent& event = *entry.event;
        std::string text = fmt::format("{}. {} on", entry.fault_number, event.name);
        for (const std::uint64_t qubit : event.qubits) text += fmt::format(" q{}", qubit);
        text += ", " + event.detail;
        const StackFrame* const frame = trace_.frame_of(event);
        if (frame == nullptr) return text;
        if (frame->source) {
            text += fmt::format(", at {}:{}", std::filesystem::path(frame->source->file).filename().string(),
                                frame->source->line);
        }
        return text + ", in " + frame->function;
    }

    void note_the_rest(std::size_t shown) {
        if (faults_.size() > shown)
            write(fmt::format("The trace lists {}.", counted(faults_.size() - shown, "more fault")), "faint");
    }

    void add(const CircuitDiagram& diagram) {
        diagram.draw(svg_, kBorder, top_ + kLine / 2);
        top_ += static_cast<int>(diagram.height());
        width_ = std::max(width_, diagram.width());
    }

    bool draw_whole() {
        if (entries_.size() > kMostEvents) return false;
        const CircuitDiagram diagram(trace_, entries_, kColumns);
        if (diagram.height() > kTallest) return false;
        for (const std::size_t index : std::span(faults_).first(std::min(faults_.size(), kMostListed)))
            write(describe_fault(entries_[index]), "note");
        note_the_rest(kMostListed);
        add(diagram);
        return true;
    }

    /// Returns the layer of each event: one more than that of the last gate or measurement on its qubits.
    std::vector<std::size_t> find_layers(std::vector<std::size_t>& depths) const {
        std::vector<std::size_t> layers;
        for (const TraceEvent& event : trace_.events) {
            std::size_t layer = 0;
            for (const std::uint64_t qubit : event.qubits) {
                depths.resize(std::max<std::size_t>(depths.size(), qubit + 1));
                layer = std::max(layer, depths[qubit]);
            }
            layers.push_back(layer);
            if (event.kind != Kind::Gate && event.kind != Kind::Measure) continue;
            for (const std::uint64_t qubit : event.qubits) depths[qubit] = layer + 1;
        }
        return layers;
    }

    /// Draws a grid of time against qubits. One cell of it may stand for several layers and several qubits.
    void draw_map() {
        std::vector<std::size_t> depths = {1};
        const std::vector<std::size_t> layers = find_layers(depths);
        const std::size_t layer_count = std::ranges::max(depths) + 1;
        const auto columns = static_cast<int>(std::min<std::size_t>(layer_count, 256));
        const auto rows = static_cast<int>(std::min<std::size_t>(depths.size(), 128));
        const int cell_width = std::min(kColumns * CircuitDiagram::kCell / columns, 24);
        const int cell_height = std::clamp(384 / rows, 3, 16);
        write(fmt::format(
                  "The whole shot, with time running to the right through {}. Gates are blue, measurements "
                  "orange and faults red.",
                  counted(layer_count - 1, "layer")),
              "faint");
        top_ += kLine;
        const int left = kBorder + CircuitDiagram::kMargin;
        const auto cell_of = [&](std::size_t index, std::uint64_t qubit) {
            return std::pair(left + cell_width * static_cast<int>(layers[index] * columns / layer_count),
                             top_ + cell_height * static_cast<int>(qubit * rows / depths.size()));
        };
        for (const auto& [kind, style] :
             {std::pair(Kind::Gate, "gates"), std::pair(Kind::Measure, "measurements")}) {
            std::set<std::pair<int, int>> cells;
            for (std::size_t i = 0; i < entries_.size(); ++i) {
                if (trace_.events[i].kind != kind) continue;
                for (const std::uint64_t qubit : trace_.events[i].qubits) cells.insert(cell_of(i, qubit));
            }
            std::string commands;
            for (const auto& [x, y] : cells)
                commands += fmt::format("M{0} {1}h{2}v{3}h-{2}z", x, y, cell_width - 1, cell_height - 1);
            svg_.path(commands, style);
        }
        std::set<std::pair<int, int>> marked;
        for (const std::size_t index : faults_) {
            const Entry& entry = entries_[index];
            const auto [x, y] = cell_of(index, entry.event->qubits[0]);
            if (!marked.insert({x, y}).second && entry.fault_number > kMostCloseUps) continue;
            svg_.begin_group(describe_fault(entry));
            const bool is_numbered = entry.fault_number <= kMostCloseUps;
            svg_.circle(x, y + cell_height / 2, is_numbered ? 8 : 1, "fault");
            if (is_numbered)
                svg_.text(x, y + cell_height / 2, std::to_string(entry.fault_number), "inverse", 3);
            svg_.end_group();
        }
        svg_.text(left - 12, top_ + cell_height / 2, "q0", "label", 8);
        top_ += rows * cell_height;
        if (rows > 1)
            svg_.text(left - 12, top_ - cell_height / 2, fmt::format("q{}", depths.size() - 1), "label", 8);
        top_ += kLine;
        width_ = kFullWidth;
    }

    void draw_start() {
        constexpr std::size_t kShown = 100;
        std::vector<Entry> first;
        for (const Entry& entry : entries_) {
            if (first.size() < kShown && entry.event->kind != Kind::Allocate) first.push_back(entry);
        }
        write("The shot has no faults. It starts like this:", "faint");
        add(CircuitDiagram(trace_, first, kColumns));
    }

    /// Returns the circuit of what happens to a fault's qubits shortly before and after it.
    CircuitDiagram close_up(std::size_t index) const {
        const std::vector<std::uint64_t>& struck = entries_[index].event->qubits;
        const auto is_struck = [&](std::uint64_t qubit) { return std::ranges::count(struck, qubit) > 0; };
        const auto is_near = [&](std::size_t i) {
            return std::ranges::any_of(trace_.events[i].qubits, is_struck);
        };
        std::vector<Entry> near;
        for (std::size_t i = index; i-- > 0 && near.size() < 5;) {
            if (is_near(i)) near.insert(near.begin(), entries_[i]);
        }
        for (std::size_t i = index; i < entries_.size() && near.size() < 13; ++i) {
            if (is_near(i)) near.push_back(entries_[i]);
        }
        CircuitDiagram diagram(trace_, near, kColumns / 2 - 2);
        for (const Entry& entry : near) {
            for (const std::uint64_t qubit : entry.event->qubits) {
                if (!is_struck(qubit)) diagram.partial_wires.insert(qubit);
            }
        }
        return diagram;
    }

    void draw_close_ups() {
        write(
            "What happens to the qubits of each fault. A dashed wire shows only the gates that it shares "
            "with those.",
            "faint");
        top_ += kLine / 2;
        const std::size_t shown = std::min(faults_.size(), kMostCloseUps);
        int height = 0;
        for (std::size_t i = 0; i < shown; ++i) {
            const int left = kBorder + (i % 2 == 0 ? 0 : kFullWidth / 2);
            const CircuitDiagram diagram = close_up(faults_[i]);
            svg_.text(left, top_ + kLine / 2, describe_fault(entries_[faults_[i]]), "note", 76);
            diagram.draw(svg_, left, top_ + 3 * kLine / 2);
            height = std::max(height, 3 * kLine / 2 + static_cast<int>(diagram.height()));
            if (i % 2 == 1 || i + 1 == shown) top_ += std::exchange(height, 0);
        }
        note_the_rest(shown);
    }

    const ShotTrace& trace_;
    std::vector<Entry> entries_;
    /// The indices of the faults among the entries.
    std::vector<std::size_t> faults_;
    Svg svg_;
    int top_ = kBorder;
    int width_ = 0;
};

}  // namespace
}  // namespace analysis

std::string draw_trace(const ShotTrace& trace) { return analysis::Picture(trace).draw(); }

}  // namespace hugrun
