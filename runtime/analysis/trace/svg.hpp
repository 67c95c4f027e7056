#pragma once

#include <string>
#include <string_view>

namespace hugrun::analysis {

/// Collects the elements of an SVG picture, in pixels from the top left. `style` is one of the classes in
/// svg.cpp. All text is escaped, so it may be any bytes.
class Svg {
  public:
    void line(int x1, int y1, int x2, int y2, std::string_view style);
    /// These two take the centre of the shape.
    void box(int x, int y, int width, int height, std::string_view style);
    void circle(int x, int y, int radius, std::string_view style);
    void path(std::string_view commands, std::string_view style);
    /// Writes about `longest` characters at most. `y` is the middle of the line.
    void text(int x, int y, std::string_view words, std::string_view style, std::size_t longest);

    /// The elements between these two show the tooltip.
    void begin_group(std::string_view tooltip);
    void end_group() { body_ += "</g>\n"; }

    std::string document(int width, int height) const;

  private:
    std::string body_;
};

}  // namespace hugrun::analysis
