// What an experiment asks of many shots at once.

#include <algorithm>

#include "python/core/shots.hpp"

namespace hugrun::python {

std::string Shots::flags(std::span<const std::string> tags) const {
    std::string flags(size(), 0);
    for (const Part& part : parts_) {
        for (const Rows& rows : part.outputs) {
            const Site& site = sites_[rows.site];
            if (std::ranges::count(tags, site.tag) == 0) continue;
            if (site.kind == Column::Kind::Other)
                throw std::invalid_argument("the output " + site.tag + " is neither bools nor numbers");
            for (std::size_t row = 0; row < part.count(rows); ++row) {
                const std::string_view value(rows.bytes.data() + row * site.bytes(), site.bytes());
                flags[part.first + rows.place(row)] |= value.find_first_not_of('\0') == value.npos ? 1 : 3;
            }
        }
        for (std::size_t place = 0; place < part.endings.size(); ++place)
            flags[part.first + place] |= endings_[part.endings[place]].ending == Ending::Exited ? 4 : 0;
    }
    return flags;
}

}  // namespace hugrun::python
