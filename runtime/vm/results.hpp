#pragma once

#include "runtime/vm/executable.hpp"

namespace hugrun::vm {

/// What consecutive shots gave, in flat tables that are reused from one batch to the next.
class Results {
  public:
    explicit Results(const Executable& executable) : executable_(&executable) {}

    void output(std::uint32_t site, std::span<const Word> values) {
        sites_.push_back(site);
        words_.insert(words_.end(), values.begin(), values.end());
    }

    void output(std::uint32_t site, Datum prepared) {
        sites_.push_back(site);
        prepared_.push_back(std::move(prepared));
    }

    /// Closes the current shot. Only the index and the ending of `end` matter.
    void end_shot(Shot end) { ends_.push_back({std::move(end), sites_.size()}); }
    bool panicked() const { return !ends_.empty() && ends_.back().shot.ending == Ending::Panicked; }

    /// Hands over each finished shot, and forgets them.
    void drain(const std::function<void(const Shot&)>& deliver);

  private:
    struct End {
        Shot shot;
        std::size_t outputs;  // In all shots so far.
    };

    const Executable* executable_;
    std::vector<std::uint32_t> sites_;
    std::vector<Word> words_;
    std::vector<Datum> prepared_;
    std::vector<End> ends_;
};

/// The signed value of a zero-extended integer.
constexpr std::int64_t sign_extend(Word word, unsigned width) {
    return as_signed(word << (64 - width)) >> (64 - width);
}

}  // namespace hugrun::vm
