#pragma once

#include <algorithm>
#include <vector>

#include "runtime/base/word.hpp"

namespace hugrun {

/// Hands out the lowest free number, so that shots which did the same have the same ones in use.
class Handles {
  public:
    Word lowest_free() {
        while (full_ < words_.size() && ~words_[full_] == 0) ++full_;
        return 64 * full_ + (full_ < words_.size() ? std::countr_one(words_[full_]) : 0);
    }

    Word take() {
        const Word handle = lowest_free();
        if (full_ == words_.size()) words_.push_back(0);
        words_[full_] |= Word{1} << handle % 64;
        return handle;
    }

    void release(Word handle) {
        words_[handle / 64] &= ~(Word{1} << handle % 64);
        while (!words_.empty() && words_.back() == 0) words_.pop_back();
        full_ = std::min<std::size_t>(full_, handle / 64);
    }

    /// Returns how many are in use.
    std::size_t count() const {
        std::size_t total = 0;
        for (const Word word : words_) total += std::popcount(word);
        return total;
    }

    void clear() {
        words_.clear();
        full_ = 0;
    }

    friend bool operator==(const Handles& a, const Handles& b) { return a.words_ == b.words_; }

  private:
    std::vector<Word> words_;
    std::size_t full_ = 0;  // So many words have no free handle.
};

}  // namespace hugrun
