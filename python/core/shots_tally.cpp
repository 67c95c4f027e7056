// What an experiment asks of many shots at once.

#include <algorithm>

#include "python/core/shots.hpp"

namespace hugrun::python {

template <class Visit>
void Shots::for_each_value(std::span<const std::string> tags, const Visit& visit) const {
    for (const Part& part : parts_) {
        for (const Rows& rows : part.outputs) {
            const Site& site = sites_[rows.site];
            if (std::ranges::count(tags, site.tag) == 0) continue;
            if (site.kind == Column::Kind::Other)
                throw std::invalid_argument("the output " + site.tag + " is neither bools nor numbers");
            const std::size_t each = site.kind == Column::Kind::Bool ? 1 : 8;
            const char* value = rows.bytes.data();
            for (std::size_t row = 0; row < part.count(rows); ++row) {
                const std::size_t shot = part.first + rows.place(row);
                for (const char* const end = value + site.bytes(); value != end; value += each)
                    visit(shot, each == 1 ? *value != 0 : std::count(value, value + each, 0) != 8);
            }
        }
    }
}

std::string Shots::flags(std::span<const std::string> tags) const {
    std::string flags(size(), 0);
    for_each_value(tags, [&](std::size_t shot, bool is_set) { flags[shot] |= is_set ? 3 : 1; });
    for (const Part& part : parts_) {
        for (std::size_t place = 0; place < part.endings.size(); ++place)
            flags[part.first + place] |= endings_[part.endings[place]].ending == Ending::Exited ? 4 : 0;
    }
    return flags;
}

std::string Shots::packed(std::span<const std::string> tags, std::size_t width) const {
    const std::size_t bytes_each = (width + 7) / 8;
    std::string packed(size() * bytes_each, 0);
    std::vector<std::uint32_t> filled(size());
    for_each_value(tags, [&](std::size_t shot, bool is_set) {
        const std::uint32_t bit = filled[shot]++;
        if (is_set && bit < width) packed[shot * bytes_each + bit / 8] |= static_cast<char>(1U << bit % 8);
    });
    return packed;
}

}  // namespace hugrun::python
