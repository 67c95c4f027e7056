#include <algorithm>

#include "extension/fail.hpp"
#include "hugrun/runtime/batch.hpp"
#include "runtime/lanes/transpose.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun {
namespace {

using Layout = std::vector<std::pair<std::string, std::size_t>>;

Layout layout_of(const vm::Results& results, lanes::Lane lane) {
    Layout layout;
    for (const vm::Results::Record& record : results.records) {
        if (record.lanes.contains(lane))
            layout.emplace_back(results.site(record).tag, results.values(record).size());
    }
    return layout;
}

/// Returns a row of lanes for each bit of a shot, if every shot has all outputs and they are boolean.
std::optional<std::vector<lanes::BitRow>> rows_of(const vm::Results& results) {
    std::vector<lanes::BitRow> rows;
    for (const vm::Results::Record& record : results.records) {
        if (results.site(record).kind != Column::Kind::Bool || record.lanes.count() < results.size)
            return std::nullopt;
        for (const lanes::Cell& cell : results.values(record)) {
            if (cell.is_full() || cell.is_table()) return std::nullopt;
            const auto [low, high] =
                cell.is_binary() ? cell.column->values : std::array{cell.word, cell.word};
            rows.push_back({cell.is_binary() ? cell.column.data() : record.lanes.data(),
                            lanes::spread((low != 0) != (high != 0)), lanes::spread(low != 0)});
        }
    }
    return rows;
}

/// Transposing writes all over its output, so it is done in pieces that stay in the cache.
void write_transposed(std::vector<lanes::BitRow> rows, std::uint32_t shots,
                      const std::function<void(std::string_view)>& write) {
    const std::size_t stride = (rows.size() + 7) / 8;
    const auto shots_in_piece = static_cast<std::uint32_t>(512 * (1 + 128 / (stride + 1)));
    std::string piece(stride * std::min(shots, shots_in_piece), 0);
    for (std::uint32_t first = 0; first < shots; first += shots_in_piece) {
        const std::uint32_t count = std::min(shots - first, shots_in_piece);
        lanes::transpose(rows, count, reinterpret_cast<std::byte*>(piece.data()), stride);
        write({piece.data(), stride * count});
        for (lanes::BitRow& row : rows) row.data += count / 64;
    }
}

void require_finished(const vm::Results& results, lanes::Lane lane) {
    const Shot& ending = results.endings[results.ending.at(lane)];
    if (ending.ending != Ending::Exited) return;
    fail(Code::InvalidOption,
         "b8 cannot tell a shot that exits from one that finishes, and shot {} exits with {}; use jsonl, or "
         "output a flag and let the shot finish",
         results.first_shot + lane, printable(ending.message));
}

/// Packs one lane's outputs into `bytes`, and returns the number of bits.
std::size_t pack(const vm::Results& results, lanes::Lane lane, std::string& bytes) {
    require_finished(results, lane);
    bytes.clear();
    std::size_t count = 0;
    for (const vm::Results::Record& record : results.records) {
        if (!record.lanes.contains(lane)) continue;
        if (results.site(record).kind != Column::Kind::Bool) {
            fail(Code::InvalidOption, "b8 holds only booleans, but shot {} outputs something else as {}",
                 results.first_shot + lane, printable(results.site(record).tag));
        }
        for (const lanes::Cell& cell : results.values(record)) {
            if (count % 8 == 0) bytes.push_back(0);
            bytes.back() = static_cast<char>(bytes.back() | (cell.at(lane) != 0 ? 1 : 0) << count++ % 8);
        }
    }
    return count;
}

}  // namespace

void B8Encoder::encode(const Batch& batch, const std::function<void(std::string_view)>& write) {
    const vm::Results& results = batch.results_;
    if (results.panicked()) return;
    std::string bytes;
    if (!bits_) {
        bits_ = pack(results, 0, bytes);
        first_layout_ = layout_of(results, 0);
    }
    const bool has_exits = std::ranges::count(results.endings, Ending::Exited, &Shot::ending) > 0;
    if (const auto rows = results.size >= 16 && !has_exits ? rows_of(results) : std::nullopt;
        rows && rows->size() == *bits_) {
        return write_transposed(*rows, results.size, write);
    }
    for (lanes::Lane lane = 0; lane < results.size; ++lane) {
        if (const std::size_t count = pack(results, lane, bytes); count != *bits_) {
            const Layout layout = layout_of(results, lane);
            const auto [here, there] = std::ranges::mismatch(layout, first_layout_);
            const bool is_extra = there == first_layout_.end() || (here != layout.end() && count > *bits_);
            fail(Code::InvalidOption,
                 "b8 needs shots of one length, but shot {} has {} and the first has {}: they differ at {}",
                 results.first_shot + lane, counted(count, "bit"), *bits_,
                 printable((is_extra ? here : there)->first));
        }
        write(bytes);
    }
}

}  // namespace hugrun
