#include "runtime/modules/recorded_calls.hpp"

#include <algorithm>

namespace hugrun::modules {

void RecordedCalls::replay(Lanes lanes, std::span<Word> results) {
    const std::size_t width = results.size() / lanes.size();
    rows_.clear();
    places_.clear();
    for (std::size_t row = 0; row < lanes.size(); ++row) {
        const std::optional<CallLog::Answer> answer = log_.replay(lanes[row]);
        if (!answer) {
            rows_.push_back(row);
            places_.push_back(log_.place(lanes[row]));
            continue;
        }
        if (answer->failure != nullptr) std::rethrow_exception(*answer->failure);
        for (std::size_t i = 0; i < width; ++i) results[row * width + i] = (*answer)[i];
    }
}

void RecordedCalls::call(Session& session, std::size_t function, Lanes lanes,
                         std::span<const Word> arguments) {
    replay(lanes, {});
    const std::size_t width = arguments.size() / lanes.size();
    words_.clear();
    for (const std::size_t row : rows_)
        std::ranges::copy(arguments.subspan(row * width, width), std::back_inserter(words_));

    // If a call fails, it must be known which lanes have made it.
    const std::size_t count = session.lanes_answered() ? places_.size() : 1;
    for (std::size_t first = 0; first < places_.size(); first += count) {
        const auto record = [&](std::size_t answered) {
            for (const std::size_t row : std::span(rows_).subspan(first, answered))
                log_.record(lanes[row], {});
        };
        try {
            session.call(function, std::span(places_).subspan(first, count),
                         std::span(words_).subspan(first * width, count * width));
        } catch (...) {
            const std::size_t answered = session.lanes_answered().value_or(0);
            record(answered);
            log_.record(lanes[rows_[first + answered]], {}, std::current_exception());
            throw;
        }
        record(count);
    }
}

void RecordedCalls::wait(Session& session, Lanes lanes, std::span<Word> results) {
    replay(lanes, results);
    if (places_.empty()) return;
    const std::size_t width = results.size() / lanes.size();
    words_.resize(places_.size() * width);
    session.wait(places_, words_);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        const std::span answer = std::span(words_).subspan(i * width, width);
        std::ranges::copy(answer, results.subspan(rows_[i] * width).begin());
        log_.record(lanes[rows_[i]], answer);
    }
}

Lanes RecordedCalls::places_to_reset(Lanes lanes) {
    replay(lanes, {});
    for (const std::size_t row : rows_) log_.record(lanes[row], {});
    return places_;
}

}  // namespace hugrun::modules
