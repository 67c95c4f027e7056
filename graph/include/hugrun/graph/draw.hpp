#pragma once

#include <cstdint>
#include <string>

namespace hugrun {

class Graph;
struct Package;

enum class DrawFormat : std::uint8_t {
    Dot,
    Mermaid,
    /// Laid out by Graphviz's `dot`, which must be on the PATH.
    Svg,
};

/// Layout takes far more than linear time, so SVG is refused past these. The other formats have no limit.
inline constexpr std::size_t kMaxSvgBoxes = 1000;
inline constexpr std::size_t kMaxSvgArrows = 2500;
inline constexpr std::size_t kMaxSvgNesting = 50;
/// Of processor time. Many long arrows can make even a small picture slow.
inline constexpr unsigned kMaxSvgSeconds = 60;

struct DrawOptions {
    DrawFormat format = DrawFormat::Dot;
    /// If not empty, only the functions of this name are drawn, as `Graph::find_functions` finds them.
    std::string function = {};
};

/// A picture of the graph. It need not be valid: the nodes at fault are marked. Throws `Error` if there is
/// no such function, or if SVG cannot be made.
std::string draw(const Graph& graph, const DrawOptions& options = {});
/// The same for a package's modules, side by side.
std::string draw(const Package& package, const DrawOptions& options = {});

}  // namespace hugrun
