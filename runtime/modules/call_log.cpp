#include "runtime/modules/call_log.hpp"

namespace hugrun::modules {

void CallLog::start(bool records) {
    is_recording_ = records;
    is_in_use_ = is_recording_ || has_pending();
    failed_lane.reset();
    first_word_ = words_.size();
    first_call_ = calls_.size();
    offset_ = has_pending() ? static_cast<Lane>(lanes_.first_shot() - first_pending_) : 0;
    replaying_shots_ = 0;
    if (!has_pending()) return;
    for (Pending& shot : std::span(pending_).subspan(offset_, lanes_.size())) {
        shot.share = shot.call = 0;
        if (!shot.shares.empty()) ++replaying_shots_;
    }
}

void CallLog::end(bool has_finished) {
    if (!is_in_use_) return;
    if (!has_finished) {
        make_pending();
    } else if (offset_ + lanes_.size() < pending_.size()) {
        words_.resize(first_word_);
        calls_.resize(first_call_);
    } else {
        words_.clear();
        calls_.clear();
        failures_.clear();
        pending_.clear();
    }
    series_.clear();
    share_count_ = 0;
}

void CallLog::make_pending() {
    if (series_.empty()) return;
    if (!has_pending()) {
        first_pending_ = lanes_.first_shot();
        pending_.resize(lanes_.size());
    }
    for (std::size_t i = 0; i < series_.size(); ++i) {
        const Series& series = series_[i];
        const std::size_t end = i + 1 < series_.size() ? series_[i + 1].first_call : calls_.size();
        std::uint32_t row = 0;
        const auto add = [&](Lane lane) {
            pending_[place(lane)].shares.push_back(
                {series.first_call, static_cast<std::uint32_t>(end - series.first_call), row++});
        };
        series.mask.empty() ? add(series.lane) : series.mask.for_each_lane(add);
    }
}

std::size_t CallLog::bytes() const {
    return (words_.size() - first_word_) * sizeof(Word) + (calls_.size() - first_call_) * sizeof(Call) +
           series_.size() * sizeof(Series) + share_count_ * sizeof(Share);
}

void CallLog::add_call(std::span<const Word> words, std::size_t rows, std::exception_ptr failure) {
    calls_.push_back({words_.size(), static_cast<std::uint32_t>(rows), 0});
    words_.insert(words_.end(), words.begin(), words.end());
    if (!failure) return;
    failures_.push_back(std::move(failure));
    calls_.back().failure = static_cast<std::uint32_t>(failures_.size());
}

void CallLog::record(const lanes::Mask& mask, std::span<const Word> words, std::size_t rows,
                     std::exception_ptr failure) {
    if (!is_recording_) return;
    if (failure) failed_lane = mask.first();
    if (series_.empty() || series_.back().mask.block != mask.block) {
        series_.push_back({mask, 0, calls_.size()});
        share_count_ += mask.count();
    }
    add_call(words, rows, std::move(failure));
}

void CallLog::record(Lane lane, std::span<const Word> words, std::exception_ptr failure) {
    if (!is_recording_) return;
    if (failure) failed_lane = lane;
    if (series_.empty() || !series_.back().mask.empty() || series_.back().lane != lane) {
        series_.push_back({{}, lane, calls_.size()});
        ++share_count_;
    }
    add_call(words, 1, std::move(failure));
}

Word CallLog::attach(std::span<const Word> words) {
    words_.push_back(words.size());
    words_.insert(words_.end(), words.begin(), words.end());
    return words_.size() - words.size();
}

}  // namespace hugrun::modules
