#include "runtime/analysis/trace/svg.hpp"

#include "extension/fail.hpp"
#include "graph/render/labels.hpp"

namespace hugrun::analysis {
namespace {

// A notebook applies these rules to its whole page, so each one names the picture's own class.
constexpr std::string_view kStyle = R"(
.hugrun-trace text{font:11px sans-serif;fill:#111827;text-anchor:middle}
.hugrun-trace .title{font:bold 14px sans-serif;text-anchor:start}
.hugrun-trace .note{font-size:12px;text-anchor:start}
.hugrun-trace .faint{fill:#6b7280;text-anchor:start}
.hugrun-trace .label{fill:#6b7280;text-anchor:end}
.hugrun-trace .small{font-size:8px}
.hugrun-trace .inverse{font-weight:bold;fill:#fff}
.hugrun-trace .number{font-weight:bold;fill:#dc2626}
.hugrun-trace .wire{stroke:#9ca3af}
.hugrun-trace .partial{stroke:#9ca3af;stroke-dasharray:3 3}
.hugrun-trace .link{stroke:#1e3a8a;stroke-width:1.5;fill:#fff}
.hugrun-trace .dot{fill:#1e3a8a}
.hugrun-trace .gate{fill:#dbeafe;stroke:#1e3a8a}
.hugrun-trace .plain{fill:#fff}
.hugrun-trace .measure{fill:#fef3c7;stroke:#92400e}
.hugrun-trace .classical{fill:#dcfce7;stroke:#166534}
.hugrun-trace .fault{fill:#dc2626;stroke:#dc2626;stroke-width:2}
.hugrun-trace .gates{fill:#93c5fd}
.hugrun-trace .measurements{fill:#f59e0b}
)";

std::string as_content(std::string_view text, std::size_t longest) {
    std::string content;
    for (const char c : render::legible(text, longest))
        content += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
    return content;
}

}  // namespace

void Svg::line(int x1, int y1, int x2, int y2, std::string_view style) {
    body_ += fmt::format(R"(<line class="{}" x1="{}" y1="{}" x2="{}" y2="{}"/>)", style, x1, y1, x2, y2);
}

void Svg::box(int x, int y, int width, int height, std::string_view style) {
    body_ += fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="3"/>)", style,
                         x - width / 2, y - height / 2, width, height);
}

void Svg::circle(int x, int y, int radius, std::string_view style) {
    body_ += fmt::format(R"(<circle class="{}" cx="{}" cy="{}" r="{}"/>)", style, x, y, radius);
}

void Svg::path(std::string_view commands, std::string_view style) {
    body_ += fmt::format(R"(<path class="{}" d="{}"/>)", style, commands);
}

void Svg::text(int x, int y, std::string_view words, std::string_view style, std::size_t longest) {
    body_ += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, x, y + 4,
                         as_content(words, longest));
}

void Svg::begin_group(std::string_view tooltip) {
    constexpr std::size_t kLongestTooltip = 400;
    body_ += fmt::format("<g><title>{}</title>", as_content(tooltip, kLongestTooltip));
}

std::string Svg::document(int width, int height) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="hugrun-trace" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
        "\n<style>{2}</style>\n"
        R"(<rect class="plain" width="{0}" height="{1}"/>)"
        "\n{3}\n</svg>\n",
        width, height, kStyle, body_);
}

}  // namespace hugrun::analysis
