#include "hugrun/runtime/batch.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun {
namespace {

void require_size(std::size_t given, std::size_t needed) {
    if (given != needed)
        fail(Code::InvalidOption, "the column has {} values, but there is room for {}", needed, given);
}

template <class Item>
void read_values(const vm::Results& results, std::size_t column, std::span<Item> out) {
    const vm::Results::Record& record = results.records.at(column);
    const bytecode::OutputSite& site = results.site(record);
    if (site.kind == Column::Kind::Other || (site.kind == Column::Kind::Bool) != (sizeof(Item) == 1))
        fail(Code::InvalidOption, "the column {} holds another kind of value", printable(site.tag));
    const std::span values = results.values(record);
    require_size(out.size(), values.size() * results.size);
    if (record.lanes.count() < results.size) std::ranges::fill(out, 0);
    const bool is_signed = site.kind == Column::Kind::Int;
    record.lanes.for_each_lane([&](lanes::Lane lane) {
        Item* row = out.data() + lane * values.size();
        for (const lanes::Cell& cell : values)
            *row++ =
                static_cast<Item>(is_signed ? vm::sign_extend(cell.at(lane), site.width) : cell.at(lane));
    });
}

}  // namespace

std::uint64_t Batch::first_shot() const { return results_.first_shot; }
std::size_t Batch::size() const { return results_.size; }
std::size_t Batch::column_count() const { return results_.records.size(); }

Column Batch::column(std::size_t index) const {
    const vm::Results::Record& record = results_.records.at(index);
    const bytecode::OutputSite& site = results_.site(record);
    return {site.tag, site.kind, site.length, record.lanes.count() == results_.size};
}

void Batch::read_presence(std::size_t column, std::span<std::uint8_t> out) const {
    require_size(out.size(), size());
    const lanes::Mask& mask = results_.records.at(column).lanes;
    for (lanes::Lane lane = 0; lane < size(); ++lane) out[lane] = mask.contains(lane) ? 1 : 0;
}

void Batch::read(std::size_t column, std::span<std::uint8_t> out) const {
    read_values(results_, column, out);
}
void Batch::read(std::size_t column, std::span<std::uint64_t> out) const {
    read_values(results_, column, out);
}

bool Batch::ends_plainly() const {
    return std::ranges::all_of(results_.endings, [](const Shot& shot) { return shot == Shot(); });
}

Shot Batch::ending(std::size_t place) const {
    if (place >= size()) fail(Code::InvalidOption, "the batch has only {}", counted(size(), "shot"));
    Shot shot = results_.endings[results_.ending.at(static_cast<lanes::Lane>(place))];
    shot.index = first_shot() + place;
    return shot;
}

Shot Batch::shot(std::size_t place) const {
    Shot shot = ending(place);
    results_.decode(static_cast<lanes::Lane>(place), shot);
    return shot;
}

void Batch::for_each_shot(const std::function<void(const Shot&)>& visit) const {
    Shot shot;
    for (lanes::Lane lane = 0; lane < size(); ++lane) {
        results_.decode(lane, shot);
        visit(shot);
    }
}

}  // namespace hugrun
