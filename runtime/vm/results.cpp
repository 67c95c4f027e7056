#include "runtime/vm/results.hpp"

#include <algorithm>

namespace hugrun::vm {
namespace {

void decode_word(const bytecode::OutputSite& site, Word word, Datum& datum) {
    switch (site.kind) {
        case Column::Kind::Bool: datum.value = word != 0; break;
        case Column::Kind::Int: datum.value = sign_extend(word, site.width); break;
        case Column::Kind::Uint: datum.value = word; break;
        case Column::Kind::Float: datum.value = as_real(word); break;
        case Column::Kind::Other: break;
    }
}

}  // namespace

void Results::start(const lanes::Lanes& lanes) {
    first_shot = lanes.first_shot();
    size = lanes.size();
    clear();
}

void Results::clear() {
    records.clear();
    cells.clear();
    prepared.clear();
    endings.clear();
    ending = {};
    durations = {};
    ended_ = {};
    if (std::exchange(indexed_, 0) > 0) std::ranges::for_each(by_site_, [](auto& list) { list.clear(); });
}

void Results::output(const lanes::Lanes& lanes, std::size_t& next, std::uint32_t site,
                     std::span<const lanes::Cell> values) {
    if (next < records.size()) {
        by_site_.resize(executable->outputs.size());
        for (; indexed_ < records.size(); ++indexed_) by_site_[records[indexed_].site].push_back(indexed_);
        if (const auto found = std::ranges::lower_bound(by_site_[site], next);
            found != by_site_[site].end()) {
            Record& record = records[*found];
            record.lanes = lanes.joined(record.lanes, lanes.active);
            for (std::size_t i = 0; i < values.size(); ++i)
                lanes.blend(cells[record.first + i], values[i], lanes.active, record.lanes);
            next = *found + 1;
            return;
        }
    }
    records.push_back({site, cells.size(), lanes.active});
    cells.insert(cells.end(), values.begin(), values.end());
    next = records.size();
}

void Results::end(const lanes::Lanes& lanes, const lanes::Cell& which) {
    if (ended_.empty()) ending = which;
    ended_ = lanes.joined(ended_, lanes.active);
    lanes.blend(ending, which, lanes.active, ended_);
}

void Results::add_durations(const lanes::Lanes& lanes, const lanes::Cell& nanoseconds) {
    for (const auto& [value, mask] : lanes.classes(nanoseconds)) {
        const double seconds = static_cast<double>(value) / 1e9;
        durations.add({mask.count(), seconds * mask.count(), seconds, seconds});
    }
}

void Results::copy_part(const Results& whole, lanes::Lane begin, lanes::Lane end, lanes::Pool& pool) {
    lanes::Lanes part(pool);
    part.start(whole.first_shot + begin, end - begin);
    start(part);
    const auto shifted = [&](const lanes::Cell& cell) {
        if (cell.is_uniform()) return cell;
        return part.for_each_lane([&](lanes::Lane lane) { return cell.at(begin + lane); });
    };
    ending = shifted(whole.ending);
    endings = whole.endings;
    prepared = whole.prepared;
    journal = {};
    for (const Record& record : whole.records) {
        const lanes::Block bits = part.new_bits();
        std::fill_n(bits.data(), part.words(), 0);
        for (lanes::Lane lane = 0; lane < size; ++lane)
            bits.data()[lane / 64] |= static_cast<Word>(record.lanes.contains(begin + lane)) << lane % 64;
        part.active = part.where(part.living, {bits.data()});
        if (part.active.empty()) continue;
        records.push_back({record.site, cells.size(), part.active});
        for (const lanes::Cell& cell : whole.values(record)) cells.push_back(shifted(cell));
    }
}

void Results::decode(lanes::Lane lane, Shot& shot) const {
    std::vector<Output> outputs = std::move(shot.outputs);
    std::size_t count = 0;
    for (const Record& record : records) {
        if (!record.lanes.contains(lane)) continue;
        Output& output = count++ < outputs.size() ? outputs[count - 1] : outputs.emplace_back();
        const bytecode::OutputSite& at = site(record);
        const lanes::Cell* cell = cells.data() + record.first;
        output.tag = at.tag;
        if (at.kind == Column::Kind::Other) {
            output.datum = prepared[cell->at(lane)];
        } else if (!at.length) {
            decode_word(at, cell->at(lane), output.datum);
        } else {
            if (!std::holds_alternative<Datum::List>(output.datum.value)) output.datum.value = Datum::List();
            auto& items = std::get<Datum::List>(output.datum.value);
            items.resize(*at.length);
            for (Datum& item : items) decode_word(at, cell++->at(lane), item);
        }
    }
    outputs.resize(count);
    shot = endings[ending.at(lane)];
    shot.index = first_shot + lane;
    shot.outputs = std::move(outputs);
}

}  // namespace hugrun::vm
