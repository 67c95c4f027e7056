#include <boost/locale/utf.hpp>
#include <cctype>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "graph/render/picture.hpp"

namespace hugrun::render {
namespace {

/// Mermaid reads a label as Markdown and as HTML, and looks in it for icons, formulae and directives. So all
/// but the plainest characters become entity codes.
std::string escaped(std::string_view text) {
    std::string result;
    for (const char *next = text.data(), *end = next + text.size(); next != end;) {
        const char first = *next;
        const auto code = boost::locale::utf::utf_traits<char>::decode_valid(next);
        const bool is_inside = !result.empty() && next != end;
        // Its lexer takes a line with `direction TB` anywhere in it for a statement, and `www.` starts a
        // link.
        const bool is_plain = (code < 0x80 && std::isalnum(first) != 0) || first == ',' || first == '(' ||
                              first == ')' ||
                              (first == ' ' && is_inside && *next != ' ' && !result.ends_with("direction")) ||
                              (first == '.' && is_inside && *next != ' ' && !result.ends_with("www"));
        result += is_plain ? std::string(1, first) : fmt::format("#{};", code);
    }
    return result.empty() ? "#32;" : result;
}

std::string caption(const Item& item, std::string_view separator) {
    std::string text = escaped(item.title);
    for (const std::string& note : item.notes) text += fmt::format("{}{}", separator, escaped(note));
    return text;
}

/// Boxes have no ports here, so an arrow says which it joins wherever there is a choice.
std::string arrow_label(const Picture& picture, const Arrow& arrow) {
    const bool has_choice =
        picture.items[arrow.from.box].outputs.size() > 1 || picture.items[arrow.to.box].inputs > 1;
    std::string text = arrow.label.empty() ? "" : escaped(arrow.label);
    if (has_choice && arrow.from.port && arrow.to.port)
        text += fmt::format("<br/>{} → {}", *arrow.from.port, *arrow.to.port);
    return text.empty() ? "" : fmt::format("|\"{}\"|", text);
}

}  // namespace

std::string to_mermaid(const Picture& picture) {
    std::string text = "flowchart TB\n";
    std::vector<std::string> members[std::size(kStyles)];
    for_each_item(picture, [&](const Item& item, std::string_view indent) {
        if (item.kind == Item::Kind::Close) {
            text += fmt::format("{}end\n", indent);
            return;
        }
        if (item.kind == Item::Kind::Box) {
            text += fmt::format("{}{}[\"{}\"]\n", indent, item.id, caption(item, "<br/>"));
        } else {
            // A frame has room for one line. Without a direction, one that no arrow leaves would lie
            // sideways; with one, arrows stop at its border.
            text += fmt::format("{}subgraph {} [\"{}\"]\n", indent, item.id, caption(item, " · "));
            if (item.role == Role::Function) text += fmt::format("{}  direction TB\n", indent);
        }
        members[static_cast<std::size_t>(item.role)].push_back(item.id);
    });
    std::vector<std::size_t> links[std::size(kPens)];
    for (std::size_t i = 0; const Arrow& arrow : picture.arrows) {
        const auto stroke = static_cast<std::size_t>(arrow.stroke);
        text += fmt::format("  {} {}{} {}\n", picture.items[arrow.from.box].id, kPens[stroke].mermaid,
                            arrow_label(picture, arrow), picture.items[arrow.to.box].id);
        if (arrow.stroke != Stroke::Spacer) links[stroke].push_back(i);
        ++i;
    }
    for (std::size_t i = 0; i < std::size(kStyles); ++i) {
        if (members[i].empty()) continue;
        text += fmt::format("  classDef {0} fill:{1},stroke:{2},color:#111827\n  class {3} {0}\n",
                            kStyles[i].name, kStyles[i].fill, kStyles[i].line, separated_by(",", members[i]));
    }
    for (std::size_t i = 0; i < std::size(kPens); ++i) {
        if (!links[i].empty())
            text += fmt::format("  linkStyle {} stroke:{}\n", separated_by(",", links[i]), kPens[i].colour);
    }
    return text;
}

}  // namespace hugrun::render
