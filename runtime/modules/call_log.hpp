#pragma once

#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "runtime/lanes/lanes.hpp"

namespace hugrun::modules {

/// Records what code with side effects answered, so that it sees each shot's calls once.
///
/// A wide group may be given up and run again in narrower ones. Its shots are then *pending* until the last
/// of them has finished. A pending shot makes the same calls in the same order as before. It takes their
/// answers from here, and calls the code only once they have run out. So that code must keep the state of
/// pending shots meanwhile, by their `place`.
///
/// The groups that run the pending shots must do so in order, and must hold no other shots.
class CallLog {
  public:
    using Lane = lanes::Lane;

    /// What one shot was answered. It is valid until the next call is recorded.
    struct Answer {
        const Word* first;
        std::size_t stride;
        /// This points to what the call threw, or is null if it succeeded.
        const std::exception_ptr* failure;

        Word operator[](std::size_t index) const { return first[index * stride]; }
    };

    explicit CallLog(const lanes::Lanes& lanes) : lanes_(lanes) {}

    /// Starts on the group that the lanes now stand for.
    void start(bool records);
    /// Records no more of the running group, which therefore cannot be run again.
    void stop_recording() { is_recording_ = false; }
    /// Ends the group. If it did not finish and has made calls, its shots are pending.
    void end(bool has_finished);

    bool is_recording() const { return is_recording_; }
    /// Returns whether any shots are pending. Those of a running group then all are.
    bool has_pending() const { return !pending_.empty(); }
    /// Returns whether any shot of the running group has recorded answers left.
    bool is_replaying() const { return replaying_shots_ > 0; }
    bool is_in_use() const { return is_in_use_; }
    /// Returns the index after the last pending shot.
    std::uint64_t pending_end() const { return first_pending_ + pending_.size(); }
    /// Returns the number of a lane's shot, which stays the same for as long as the shot is pending.
    Lane place(Lane lane) const { return lane + offset_; }
    /// Returns one more than the highest place.
    std::size_t places() const { return has_pending() ? pending_.size() : lanes_.size(); }
    /// Returns how much the running group has recorded.
    std::size_t bytes() const;

    /// Returns the answer to this lane's next call, or nothing if that call is new.
    std::optional<Answer> replay(Lane lane) {
        if (!is_replaying()) return std::nullopt;
        Pending& shot = pending_[place(lane)];
        if (shot.share == shot.shares.size()) return std::nullopt;
        const Share& share = shot.shares[shot.share];
        const Call& call = calls_[share.first_call + shot.call];
        if (++shot.call == share.calls) {
            shot.call = 0;
            if (++shot.share == shot.shares.size()) --replaying_shots_;
        }
        if (call.failure != 0) failed_lane = lane;
        return Answer{words_.data() + call.first_word + (call.rows > 1 ? share.row : 0), call.rows,
                      call.failure != 0 ? &failures_[call.failure - 1] : nullptr};
    }

    /// Records a call of many lanes. Word i of the lane in row r is at `i * rows + r`. With one row, they all
    /// got the same answer.
    void record(const lanes::Mask& mask, std::span<const Word> words, std::size_t rows,
                std::exception_ptr failure = {});
    void record(Lane lane, std::span<const Word> words, std::exception_ptr failure = {});

    /// Keeps further words for an answer, which holds the number that this returns. That is never 0.
    Word attach(std::span<const Word> words);
    std::span<const Word> attached(Word number) const { return {words_.data() + number, words_[number - 1]}; }

    /// The lane whose call failed in the running group, if one is known to have.
    std::optional<Lane> failed_lane;

  private:
    struct Call {
        std::size_t first_word;
        std::uint32_t rows;
        /// This is one more than an index of `failures_`, or 0 if the call succeeded.
        std::uint32_t failure;
    };
    /// Consecutive calls of the running group that the same lanes made: `mask` or, if that is empty, `lane`.
    struct Series {
        lanes::Mask mask;
        Lane lane;
        std::size_t first_call;
    };
    /// Says which calls of a series one shot made, and which row of their answers is its own.
    struct Share {
        std::size_t first_call;
        std::uint32_t calls;
        std::uint32_t row;
    };
    struct Pending {
        std::vector<Share> shares;
        /// These say which call is replayed next.
        std::size_t share = 0;
        std::uint32_t call = 0;
    };

    void add_call(std::span<const Word> words, std::size_t rows, std::exception_ptr failure);
    void make_pending();

    const lanes::Lanes& lanes_;
    bool is_recording_ = false;
    bool is_in_use_ = false;
    std::vector<Word> words_;
    std::vector<Call> calls_;
    std::vector<std::exception_ptr> failures_;

    // What the running group has added.
    std::size_t first_word_ = 0;
    std::size_t first_call_ = 0;
    std::vector<Series> series_;
    std::size_t share_count_ = 0;

    std::uint64_t first_pending_ = 0;
    std::vector<Pending> pending_;
    Lane offset_ = 0;
    std::size_t replaying_shots_ = 0;
};

}  // namespace hugrun::modules
