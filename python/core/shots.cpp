#include "python/core/shots.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace hugrun::python {
namespace {

bool is_among(const Shots::Tags& tags, std::string_view tag) {
    return !tags || std::ranges::count(*tags, tag) != 0;
}

/// Returns the values of every shot, whether or not it has the column.
template <class Item>
std::string read_all(const Batch& batch, std::size_t column, std::size_t bytes_each) {
    std::vector<Item> items(batch.size() * bytes_each / sizeof(Item));
    batch.read(column, items);
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

std::string read_values(const Batch& batch, std::size_t column, const Shots::Site& site,
                        const Shots::Rows& rows) {
    const std::size_t each = site.bytes();
    std::string all = site.kind == Column::Kind::Bool ? read_all<std::uint8_t>(batch, column, each)
                                                      : read_all<std::uint64_t>(batch, column, each);
    if (!rows.places) return all;
    std::string present;
    for (const std::size_t place : *rows.places) present.append(all, place * each, each);
    return present;
}

std::vector<std::uint32_t> places_with(const Batch& batch, std::size_t column) {
    std::vector<std::uint8_t> has(batch.size());
    batch.read_presence(column, has);
    std::vector<std::uint32_t> places;
    for (std::uint32_t place = 0; place < has.size(); ++place)
        if (has[place] != 0) places.push_back(place);
    return places;
}

template <class Item>
Datum decode(const char* bytes, std::optional<std::uint32_t> length) {
    const auto item = [&](std::size_t i) {
        Item value;
        std::memcpy(&value, bytes + i * sizeof value, sizeof value);
        return Datum{value};
    };
    if (!length) return item(0);
    Datum::List items;
    for (std::size_t i = 0; i < *length; ++i) items.push_back(item(i));
    return {std::move(items)};
}

Datum datum_at(const Shots::Site& site, const Shots::Rows& rows, std::size_t row) {
    if (site.kind == Column::Kind::Other) return rows.others[row];
    const char* const bytes = rows.bytes.data() + row * site.bytes();
    switch (site.kind) {
        case Column::Kind::Bool: return decode<bool>(bytes, site.length);
        case Column::Kind::Int: return decode<std::int64_t>(bytes, site.length);
        case Column::Kind::Uint: return decode<std::uint64_t>(bytes, site.length);
        default: return decode<double>(bytes, site.length);
    }
}

void append_number(std::string& key, std::uint32_t number) {
    key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

void Shots::add(const Batch& batch) {
    if (batch.size() == 1 && !batch.ends_plainly() && batch.ending(0).ending == Ending::Panicked) {
        panicked_ = batch.shot(0);
        std::erase_if(panicked_->outputs, [&](const Output& output) { return !is_among(kept_, output.tag); });
        return;
    }
    // What is not packed, such as a state, is the next output of a whole shot.
    std::vector<Shot> whole;
    std::vector<std::size_t> next_output;
    for (std::size_t i = 0; i < batch.column_count() && whole.empty(); ++i) {
        if (batch.column(i).kind != Column::Kind::Other) continue;
        batch.for_each_shot([&](const Shot& shot) { whole.push_back(shot); });
        next_output.resize(whole.size());
    }

    Part part{size(), batch.size()};
    for (std::size_t i = 0; i < batch.column_count(); ++i) {
        const Column column = batch.column(i);
        Rows rows;
        if (!column.is_complete) rows.places = places_with(batch, i);
        for (std::size_t row = 0; !whole.empty() && row < part.count(rows); ++row) {
            Output& output = whole[rows.place(row)].outputs.at(next_output[rows.place(row)]++);
            if (column.kind == Column::Kind::Other) rows.others.push_back(std::move(output.datum));
        }
        if (part.count(rows) == 0 || !is_among(kept_, column.tag)) continue;
        rows.site = site_of(column);
        if (column.kind != Column::Kind::Other) rows.bytes = read_values(batch, i, sites_[rows.site], rows);
        part.outputs.push_back(std::move(rows));
    }
    if (!batch.ends_plainly()) add_endings(batch, part);
    parts_.push_back(std::move(part));
}

std::uint32_t Shots::site_of(const Column& column) {
    const auto [known, is_new] =
        site_ids_.try_emplace({std::string(column.tag), column.kind, column.length}, sites_.size());
    if (is_new) sites_.push_back({std::string(column.tag), column.kind, column.length});
    return known->second;
}

std::uint32_t Shots::ending_of(Shot ending) {
    if (ending.ending == Ending::Returned && ending.returned.empty()) return 0;
    const auto [known, is_new] = ending_ids_.try_emplace(to_json(ending), endings_.size());
    if (is_new) endings_.push_back(std::move(ending));
    return known->second;
}

void Shots::add_endings(const Batch& batch, Part& part) {
    for (std::size_t place = 0; place < part.size; ++place)
        part.endings.push_back(ending_of(batch.ending(place)));
}

void Shots::append(Shots& later) {
    std::vector<std::uint32_t> sites;
    for (const auto& [tag, kind, length] : later.sites_)
        sites.push_back(site_of({.tag = tag, .kind = kind, .length = length}));
    std::vector<std::uint32_t> endings;
    for (const Shot& ending : later.endings_) endings.push_back(ending_of(ending));
    for (Part& part : std::exchange(later.parts_, {})) {
        part.first = size();
        for (Rows& rows : part.outputs) rows.site = sites[rows.site];
        for (std::uint32_t& ending : part.endings) ending = endings[ending];
        parts_.push_back(std::move(part));
    }
    panicked_ = later.panicked_;
}

Shot Shots::at(std::size_t index) const {
    if (index >= size()) throw std::out_of_range("there is no such shot");
    const Part& part = *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::first));
    const std::size_t place = index - part.first;
    Shot shot = endings_[part.endings.empty() ? 0 : part.endings[place]];
    for (const Rows& rows : part.outputs) {
        if (const std::optional<std::size_t> row = rows.row_at(place))
            shot.outputs.push_back({sites_[rows.site].tag, datum_at(sites_[rows.site], rows, *row)});
    }
    return shot;
}

std::vector<std::pair<std::size_t, std::size_t>> Shots::distinct(const Tags& tags) const {
    std::unordered_map<std::string, std::size_t> seen;
    std::vector<std::pair<std::size_t, std::size_t>> counts;
    std::vector<std::string> keys;
    for (const Part& part : parts_) {
        keys.resize(part.size);
        for (std::size_t place = 0; place < part.size; ++place) {
            keys[place].clear();
            append_number(keys[place], part.endings.empty() ? 0 : part.endings[place]);
        }
        for (const Rows& rows : part.outputs) {
            const Site& site = sites_[rows.site];
            if (!is_among(tags, site.tag)) continue;
            for (std::size_t row = 0; row < part.count(rows); ++row) {
                std::string& key = keys[rows.place(row)];
                append_number(key, rows.site);
                if (site.kind == Column::Kind::Other) {
                    key += to_json(rows.others[row]);
                } else {
                    key.append(rows.bytes, row * site.bytes(), site.bytes());
                }
            }
        }
        for (std::size_t place = 0; place < part.size; ++place) {
            const auto [known, is_new] = seen.try_emplace(keys[place], counts.size());
            if (is_new) counts.emplace_back(part.first + place, 0);
            ++counts[known->second].second;
        }
    }
    return counts;
}

}  // namespace hugrun::python
