#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hugrun/graph/graph.hpp"

/// What is drawn, whatever the format. Every text in it is short, printable UTF-8, and not yet escaped.
namespace hugrun::render {

/// What a box or a frame stands for, which decides its colours.
enum class Role : std::uint8_t {
    Quantum,
    Classical,
    Effect,
    Constant,
    Call,
    Boundary,
    Module,
    Function,
    Region,
    Branch,
    Fault,
};

struct Style {
    std::string_view name;
    std::string_view fill;
    std::string_view line;
};

/// The styles are in the order of `Role`.
inline constexpr Style kStyles[] = {
    {"quantum", "#dbeafe", "#2563eb"}, {"classical", "#ffffff", "#4b5563"},
    {"effect", "#dcfce7", "#15803d"},  {"constant", "#fef9c3", "#a16207"},
    {"calling", "#f3e8ff", "#7e22ce"}, {"boundary", "#e5e7eb", "#6b7280"},
    {"module", "#ffffff", "#111827"},  {"function", "#f9fafb", "#374151"},
    {"region", "#fff7ed", "#c2410c"},  {"branch", "#ffffff", "#9ca3af"},
    {"fault", "#fecaca", "#dc2626"},
};

enum class Stroke : std::uint8_t {
    Linear,
    Copyable,
    Order,
    Static,
    Control,
    /// Not drawn: it keeps a box between the top and the bottom of its frame.
    Spacer,
};

struct Pen {
    std::string_view meaning;
    std::string_view colour;
    std::string_view dot;
    std::string_view mermaid;
};

/// The pens are in the order of `Stroke`.
inline constexpr Pen kPens[] = {
    {"linear value", "#2563eb", "penwidth=2.5 weight=4 arrowsize=0.45", "==>"},
    {"copyable value", "#374151", "weight=2", "-->"},
    {"order", "#9ca3af", "style=dashed arrowhead=vee", "-.->"},
    {"static", "#7e22ce", "style=dotted penwidth=1.5", "-.-o"},
    {"control", "#c2410c", "penwidth=1.5 arrowhead=empty arrowsize=1 weight=4", "--o"},
    {"", "#ffffff", "style=invis", "~~~"},
};

/// A box, or the start or the end of a frame around boxes.
struct Item {
    enum class Kind : std::uint8_t { Box, Open, Close };

    Kind kind = Kind::Box;
    Role role = Role::Classical;
    /// An identifier that no other item has.
    std::string id = {};
    std::string title = {};
    std::vector<std::string> notes = {};
    /// How many values a box takes.
    std::size_t inputs = 0;
    /// The type of each value that it gives; empty where the title or the input at that place shows it.
    std::vector<std::string> outputs = {};
};

struct End {
    /// This is the box's index among the items.
    std::size_t box = 0;
    /// Only an arrow that carries a value has a port.
    std::optional<std::uint32_t> port = {};
};

struct Arrow {
    End from;
    End to;
    Stroke stroke = Stroke::Copyable;
    /// A value's type, or what chooses a branch.
    std::string label = {};
    /// It closes a loop, and so should point up the page.
    bool returns = false;
};

struct Picture {
    /// The items are in the order of a depth-first walk of the frames.
    std::vector<Item> items;
    std::vector<Arrow> arrows;
};

/// Adds the trees under `tops`, and a box for each node elsewhere that they share an edge with. Identifiers
/// start with `prefix`.
void add_trees(Picture& picture, const Graph& graph, std::span<const Node> tops, std::string_view prefix);

std::string to_dot(const Picture& picture);
std::string to_mermaid(const Picture& picture);

/// Calls `write(item, indent)` for each item. The indent stops growing, to keep the text linear in size.
template <class Write>
void for_each_item(const Picture& picture, Write write) {
    constexpr std::string_view kDeepest = "                ";
    std::size_t depth = 1;
    for (const Item& item : picture.items) {
        if (item.kind == Item::Kind::Close) --depth;
        write(item, kDeepest.substr(0, 2 * depth));
        if (item.kind == Item::Kind::Open) ++depth;
    }
}

}  // namespace hugrun::render
