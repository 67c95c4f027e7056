#include "runtime/bytecode/executable.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"

namespace hugrun::bytecode {

bool Function::is_live(Register where, std::uint32_t point) const {
    const auto range =
        std::ranges::upper_bound(live_ranges, std::pair(where, point), {},
                                 [](const LiveRange& at) { return std::pair(at.where, at.end); });
    return range != live_ranges.end() && range->where == where && range->begin <= point;
}

std::vector<bool> sites_tagged(const Executable& executable, std::span<const std::string> tags) {
    std::vector<bool> kept;
    for (const OutputSite& site : executable.outputs)
        kept.push_back(std::ranges::find(tags, site.tag) != tags.end());
    for (const std::string& tag : tags) {
        if (std::ranges::find(executable.outputs, tag, &OutputSite::tag) != executable.outputs.end())
            continue;
        std::set<std::string_view> known;
        std::string list;
        for (const OutputSite& site : executable.outputs) {
            if (known.insert(site.tag).second) list.append(list.empty() ? "" : ", ").append(site.tag);
        }
        fail(Code::InvalidOption, "the program has no output tagged {}; its tags are: {}", printable(tag),
             list.empty() ? "none" : printable(list));
    }
    return kept;
}

void append_place(const Executable& executable, Address address, std::vector<StackFrame>& stack) {
    for (std::uint32_t at = executable.origins[address]; at != 0; at = executable.places[at].caller) {
        const Place& place = executable.places[at];
        stack.push_back({executable.function_names[place.function], {place.node}, place.source});
    }
}

}  // namespace hugrun::bytecode
