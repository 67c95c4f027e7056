#include <algorithm>

#include "extension/fail.hpp"
#include "graph/render/picture.hpp"

namespace hugrun::render {
namespace {

/// Past this many, the ports on one side of a box share a cell.
constexpr std::size_t kMostCells = 24;
/// Past this many boxes the layout is hurried. Graphviz then stops straightening arrows early, and places
/// their labels last: making room for them doubles the rows, and can take far longer.
constexpr std::ptrdiff_t kMostBoxesAtLeisure = 200;

/// Escapes text for an HTML-like label. Graphviz expands `\N` and similar sequences even there.
std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) {
        switch (c) {
            case '&': result += "&amp;"; break;
            case '<': result += "&lt;"; break;
            case '>': result += "&gt;"; break;
            case '"': result += "&quot;"; break;
            case '\\': result += "\\\\"; break;
            default: result += c;
        }
    }
    return result.empty() ? " " : result;
}

std::string small(std::string_view text) {
    return fmt::format(R"(<font point-size="9" color="#4b5563">{}</font>)", escaped(text));
}

/// A table of the title and the notes. As lines of one text, they would overlap.
std::string caption(const Item& item, std::string_view alignment) {
    if (item.notes.empty()) return escaped(item.title);
    const auto row = [&](const std::string& text) {
        return fmt::format(R"(<tr><td align="{}">{}</td></tr>)", alignment, text);
    };
    std::string rows = row(escaped(item.title));
    for (const std::string& note : item.notes) rows += row(small(note));
    return fmt::format(R"(<table border="0" cellspacing="0" cellpadding="1">{}</table>)", rows);
}

/// A lone port needs a cell only to show its type.
bool has_input_cells(const Item& box) { return box.inputs > 1; }
bool has_output_cells(const Item& box) {
    return box.outputs.size() > 1 || (!box.outputs.empty() && !box.outputs[0].empty());
}

std::string port_row(char side, std::size_t count, std::span<const std::string> types) {
    std::string cells;
    if (count > kMostCells) cells = fmt::format("<td>{}</td>", small(counted(count, "value")));
    for (std::size_t i = 0; i < count && count <= kMostCells; ++i) {
        const bool has_type = i < types.size() && !types[i].empty();
        cells += fmt::format(R"({}<td port="{}{}" width="18">{}</td>)", i > 0 ? "<vr/>" : "", side, i,
                             small(has_type ? types[i] : std::to_string(i)));
    }
    return fmt::format(R"(<tr><td cellpadding="0"><table border="0" cellspacing="0" cellpadding="2">)"
                       "<tr>{}</tr></table></td></tr>",
                       cells);
}

std::string box_text(const Item& box) {
    const Style& style = kStyles[static_cast<std::size_t>(box.role)];
    return fmt::format(R"({} [label=<<table bgcolor="{}" color="{}" cellborder="0" cellspacing="0">)"
                       R"({}<tr><td cellpadding="3" width="36">{}</td></tr>{}</table>>])",
                       box.id, style.fill, style.line,
                       has_input_cells(box) ? port_row('i', box.inputs, {}) + "<hr/>" : "",
                       caption(box, "center"),
                       has_output_cells(box) ? "<hr/>" + port_row('o', box.outputs.size(), box.outputs) : "");
}

std::string frame_text(const Item& frame) {
    const Style& style = kStyles[static_cast<std::size_t>(frame.role)];
    return fmt::format(R"(subgraph cluster_{} {{ label=<{}> fillcolor="{}" color="{}")", frame.id,
                       caption(frame, "left"), style.fill, style.line);
}

std::string end_text(const Item& box, const End& end, bool is_source) {
    if (!end.port) return box.id;
    const std::size_t count = is_source ? box.outputs.size() : box.inputs;
    const bool has_cell = count > 1 && count <= kMostCells;
    return fmt::format("{}{}:{}", box.id,
                       has_cell ? fmt::format(":{}{}", is_source ? 'o' : 'i', *end.port) : "",
                       is_source ? 's' : 'n');
}

std::string arrow_text(const Picture& picture, const Arrow& arrow, bool is_hurried) {
    const Pen& pen = kPens[static_cast<std::size_t>(arrow.stroke)];
    std::string from = end_text(picture.items[arrow.from.box], arrow.from, true);
    std::string to = end_text(picture.items[arrow.to.box], arrow.to, false);
    std::string more;
    if (arrow.returns) {
        from = std::exchange(to, from + ":e") + ":e";
        more = " dir=back arrowtail=empty weight=1";
    }
    if (arrow.stroke == Stroke::Static) {
        // Laid out backwards, so that a function starts just below its last call.
        std::swap(from, to);
        more = " dir=back arrowtail=odot";
    }
    if (arrow.stroke == Stroke::Control && !arrow.label.empty()) {
        more += fmt::format(R"( fontcolor="{}" {}=< {}>)", pen.colour,
                            is_hurried ? "minlen=2 xlabel" : "label", escaped(arrow.label));
    }
    return fmt::format("  {} -> {} [color=\"{}\" {}{}]\n", from, to, pen.colour, pen.dot, more);
}

/// Names the kinds of arrow that the picture has.
std::string legend(const Picture& picture) {
    constexpr std::string_view kSamples[] = {"━━", "──", "- - -", "·····o", "─▷"};
    std::string text;
    for (std::size_t i = 0; i < std::size(kSamples); ++i) {
        if (std::ranges::count(picture.arrows, static_cast<Stroke>(i), &Arrow::stroke) == 0) continue;
        text += fmt::format(R"(<td><font point-size="9" color="{}">{} {}</font></td>)", kPens[i].colour,
                            kSamples[i], kPens[i].meaning);
    }
    return text.empty() ? "" : fmt::format("  label=<<table border=\"0\"><tr>{}</tr></table>>\n", text);
}

}  // namespace

std::string to_dot(const Picture& picture) {
    std::string text =
        "digraph hugr {\n"
        "  graph [fontname=Helvetica fontsize=12 labeljust=l style=\"filled,rounded\" newrank=true "
        "nodesep=0.25 "
        "ranksep=0.3]\n"
        "  node [fontname=Helvetica fontsize=12 shape=plain]\n"
        "  edge [fontname=Helvetica fontsize=10 arrowsize=0.6]\n";
    const bool is_hurried =
        std::ranges::count(picture.items, Item::Kind::Box, &Item::kind) > kMostBoxesAtLeisure;
    if (is_hurried) text += "  nslimit=8\n";
    for_each_item(picture, [&](const Item& item, std::string_view indent) {
        text += indent;
        text += item.kind == Item::Kind::Box    ? box_text(item)
                : item.kind == Item::Kind::Open ? frame_text(item)
                                                : "}";
        text += '\n';
    });
    for (const Arrow& arrow : picture.arrows) text += arrow_text(picture, arrow, is_hurried);
    return text + legend(picture) + "}\n";
}

}  // namespace hugrun::render
