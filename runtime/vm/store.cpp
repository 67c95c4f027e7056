#include "runtime/vm/store.hpp"

#include <algorithm>

#include "runtime/bytecode/panic.hpp"

namespace hugrun::vm {
namespace {

constexpr unsigned kTagShift = Store::kIndexBits + Store::kCountBits;
/// With this in its top bits, an integer is near -2^62 and a float near -10^-125.
constexpr Word kTag = 0x297;
constexpr std::size_t kMostLiveBytes = std::size_t{1} << 31;

std::size_t bytes_of(std::size_t size) { return sizeof(Word) * size + 48; }

[[noreturn]] void refuse() {
    throw bytecode::Panic{bytecode::kRuntimePanic, "the shot's lists and closures need more than 2 GiB"};
}

}  // namespace

void Store::clear() {
    blocks_.clear();
    free_.clear();
    bytes_ = 0;
    next_collection_ = kLeastGarbage;
}

Word Store::allocate(std::size_t size) {
    size = std::max<std::size_t>(size, 1);
    bytes_ += bytes_of(size);
    if (lanes_.size() > 1 && bytes_ > lanes::Pool::kMostBytes) throw lanes::TooWide();
    if (free_.empty()) {
        if (blocks_.size() > kIndexMask) refuse();
        free_.push_back(static_cast<std::uint32_t>(blocks_.size()));
        blocks_.emplace_back();
    }
    // Garbage may take as much again as what is live.
    if (bytes_ / 2 > kMostLiveBytes) refuse();
    const std::uint32_t index = free_.back();
    free_.pop_back();
    blocks_[index].resize(size);
    return kTag << kTagShift | index;
}

void Store::mark(std::span<const Word> words) {
    scanned_words_ += words.size();
    for (const Word word : words) {
        const Word index = word & kIndexMask;
        if (word >> kTagShift != kTag || index >= blocks_.size() || is_marked_[index]) continue;
        is_marked_[index] = true;
        unscanned_.push_back(static_cast<std::uint32_t>(index));
    }
}

void Store::mark(const lanes::Cells& cells) {
    is_marked_.resize(blocks_.size());
    mark(cells.words);
    for (const lanes::Block& column : cells.columns) {
        if (!column) continue;
        const lanes::Cell cell{0, column};
        mark(cell.is_full() ? std::span<const Word>(column.data(), lanes_.size()) : cell.values());
    }
}

void Store::sweep() {
    while (!unscanned_.empty()) {
        const std::uint32_t index = unscanned_.back();
        unscanned_.pop_back();
        mark(blocks_[index]);
    }
    for (std::size_t index = blocks_.size(); index-- > 0;) {
        std::vector<Word>& block = blocks_[index];
        if (is_marked_[index] || block.empty()) continue;
        bytes_ -= bytes_of(block.size());
        // A small block keeps its memory for the next use of its index.
        block.size() <= 64 ? block.clear() : std::vector<Word>().swap(block);
        free_.push_back(static_cast<std::uint32_t>(index));
    }
    is_marked_.clear();
    // The next collection waits until allocating has cost as much as this one did.
    const std::size_t work = sizeof(Word) * (std::exchange(scanned_words_, 0) + blocks_.size());
    next_collection_ = bytes_ + std::clamp(work, kLeastGarbage, kMostLiveBytes / 2);
    if (lanes_.size() > 1)
        next_collection_ = std::min(next_collection_, (bytes_ + lanes::Pool::kMostBytes) / 2);
    if (bytes_ > kMostLiveBytes) refuse();
}

}  // namespace hugrun::vm
