#include <algorithm>
#include <cstring>

#include "hugrun/runtime/batch.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/transpose.hpp"
#include "runtime/program/packed_shots.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun {
namespace {

/// A key of `stride` words for each lane. Two keys are equal only if their lanes have the same outcome.
class Keys {
  public:
    explicit Keys(const vm::Results& results) : size_(results.size), words_((results.size + 63) / 64) {
        for (const vm::Results::Record& record : results.records) {
            if (record.lanes.count() < size_) add_row([&](std::uint32_t i) { return record.lanes.word(i); });
            for (const lanes::Cell& cell : results.values(record)) add(cell, &record.lanes);
        }
        add(results.ending, nullptr);

        std::vector<lanes::BitRow> rows;
        for (std::size_t start = 0; start < bits_.size(); start += words_) rows.push_back({&bits_[start]});
        stride = (rows.size() + 63) / 64 + full_.size();
        words.resize(stride * size_);
        lanes::transpose(rows, size_, reinterpret_cast<std::byte*>(words.data()), stride * sizeof(Word));
        for (std::size_t at = stride - full_.size(); const auto& [cell, mask] : full_) {
            for (std::uint32_t i = 0; i < words_; ++i) {
                const Word present = mask != nullptr ? mask->word(i) : ~Word{0};
                if (present == 0) continue;
                Word buffer[64];
                const Word* const values = lanes::kernels::expand(*cell, i, buffer);
                for (std::uint32_t bit = 0; bit < std::min(64U, size_ - 64 * i); ++bit)
                    words[(64 * i + bit) * stride + at] =
                        values[bit] & lanes::spread((present >> bit & 1) != 0);
            }
            ++at;
        }
    }

    std::size_t stride = 0;
    std::vector<Word> words;

  private:
    template <class Row>
    void add_row(const Row& row) {
        for (std::uint32_t i = 0; i < words_; ++i) bits_.push_back(row(i));
    }

    void add(const lanes::Cell& cell, const lanes::Mask* mask) {
        if (cell.is_full() || cell.is_table()) full_.emplace_back(&cell, mask);
        if (!cell.is_binary()) return;
        add_row([&](std::uint32_t i) {
            const Word present = mask != nullptr ? mask->word(i) : ~Word{0};
            return present != 0 ? cell.column.data()[i] & present : 0;
        });
    }

    std::uint32_t size_;
    std::uint32_t words_;
    std::vector<Word> bits_;
    std::vector<std::pair<const lanes::Cell*, const lanes::Mask*>> full_;
};

struct Tally {
    lanes::Lane first;
    std::uint32_t count;
};

/// Tallies by splitting sets of lanes on each output in turn, which costs nothing for each lane. It gives up
/// if there are many outcomes or many outputs.
std::optional<std::vector<Tally>> tally_by_splitting(const vm::Results& results) {
    constexpr std::size_t kMostPasses = 256;
    lanes::Pool pool;
    lanes::Lanes lanes(pool);
    lanes.start(0, results.size);
    std::vector<lanes::Mask> sets = {lanes.living};
    std::size_t passes = 0;
    const auto split = [&](const lanes::Cell& cell, const lanes::Mask& present) {
        if (cell.is_uniform()) return true;
        passes += sets.size() * (cell.is_full() ? kMostPasses + 1 : cell.values().size() / 2);
        if (passes > kMostPasses) return false;
        for (lanes::Mask& set : std::exchange(sets, {})) {
            lanes.active = std::move(set);
            for (lanes::Lanes::Class& each :
                 lanes.classes(present.contains(lanes.active.first()) ? cell : lanes::Cell()))
                sets.push_back(std::move(each.mask));
        }
        return true;
    };
    for (const vm::Results::Record& record : results.records) {
        lanes.active = lanes.living;
        if (record.lanes.count() < results.size &&
            !split(lanes.from_bits(lanes.bits_of(record.lanes, lanes.living)), lanes.living))
            return std::nullopt;
        for (const lanes::Cell& cell : results.values(record)) {
            if (!split(cell, record.lanes)) return std::nullopt;
        }
    }
    if (!split(results.ending, lanes.living)) return std::nullopt;
    std::vector<Tally> found;
    for (const lanes::Mask& set : sets) found.push_back({set.first(), set.count()});
    std::ranges::sort(found, {}, &Tally::first);
    return found;
}

/// Returns the first lane and the number of lanes of each outcome, in the order of those lanes.
std::vector<Tally> tally(const vm::Results& results) {
    if (results.size == 1) return {{0, 1}};
    if (auto found = results.size >= 4096 ? tally_by_splitting(results) : std::nullopt)
        return *std::move(found);
    const Keys keys(results);
    const std::size_t stride = keys.stride;
    const int table_bits = std::bit_width(results.size);
    std::vector<std::uint16_t> table(std::size_t{1} << table_bits);  // One more than an index of `found`.
    std::vector<Tally> found;
    for (lanes::Lane lane = 0; lane < results.size; ++lane) {
        const Word* const key = keys.words.data() + lane * stride;
        Word hash = 0;
        for (std::size_t i = 0; i < stride; ++i) hash = (hash ^ hash >> 29 ^ key[i]) * 0x9e3779b97f4a7c15;
        for (std::size_t slot = hash >> (64 - table_bits);; slot = (slot + 1) & (table.size() - 1)) {
            if (table[slot] == 0) {
                found.push_back({lane, 0});
                table[slot] = static_cast<std::uint16_t>(found.size());
            }
            Tally& candidate = found[table[slot] - 1];
            Word difference = 0;
            for (std::size_t i = 0; i < stride; ++i)
                difference |= key[i] ^ keys.words[candidate.first * stride + i];
            if (difference != 0) continue;
            ++candidate.count;
            break;
        }
    }
    return found;
}

}  // namespace

struct Counts::Table {
    struct Outcome {
        std::uint64_t count = 0;
        std::uint64_t first_shot = 0;
        std::string details;
    };

    ShotPacker packer;
    std::unordered_map<std::string, Outcome> outcomes;
    /// Shots that panicked are not packed, so that they keep their call stacks.
    std::unordered_map<std::string, Shot> panics;
};

Counts::Counts() : table_(std::make_unique<Table>()) {}
Counts::Counts(const Counts& other) : table_(std::make_unique<Table>(*other.table_)) {}
Counts::~Counts() = default;

Counts& Counts::operator=(const Counts& other) {
    if (this != &other) *table_ = *other.table_;
    return *this;
}

void Counts::add(const Batch& batch) {
    Shot shot;
    std::string details;
    for (const auto [lane, count] : tally(batch.results_)) {
        batch.results_.decode(lane, shot);
        auto& [key, outcome] = *table_->outcomes.try_emplace(table_->packer.pack(shot, details)).first;
        if (outcome.count == 0) outcome = {0, shot.index, details};
        if (shot.ending == Ending::Panicked) table_->panics.try_emplace(key, shot);
        outcome.count += count;
    }
}

void Counts::for_each(const std::function<void(const Entry&)>& visit) const {
    struct Ranked {
        std::string_view key;
        std::uint64_t count;
        const Table::Outcome* outcome;
    };
    std::vector<Ranked> order;
    for (const auto& [key, outcome] : table_->outcomes) order.push_back({key, outcome.count, &outcome});
    std::ranges::sort(order, [&](const Ranked& a, const Ranked& b) {
        return a.count != b.count ? a.count > b.count : table_->packer.is_before(a.key, b.key);
    });
    for (const auto& [key, count, outcome] : order) {
        Entry entry{table_->packer.unpack(key, outcome->details), count};
        entry.shot.index = outcome->first_shot;
        if (entry.shot.ending == Ending::Panicked) entry.shot = table_->panics.at(std::string(key));
        visit(entry);
    }
}

std::vector<Counts::Entry> Counts::entries() const {
    std::vector<Entry> entries;
    for_each([&](const Entry& entry) { entries.push_back(entry); });
    return entries;
}

}  // namespace hugrun
