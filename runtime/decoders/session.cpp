#include "runtime/decoders/session.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/modules/journal.hpp"

namespace hugrun::decoders {
namespace {

using modules::Lane;
using modules::Lanes;

/// One decoder's state, by lane.
struct Desk {
    void clear(Lane lane) {
        if (filled[lane] != 0) std::ranges::fill(buffers[lane], 0);
        filled[lane] = enqueues[lane] = 0;
    }

    BitMatrix buffers;
    Indices filled = {};
    /// How many calls have brought the bits that are in the buffer.
    Indices enqueues = {};
    std::vector<Word> corrections = {};
    /// The lanes whose buffers the present call has filled.
    std::vector<Lane> full = {};
    Worker worker = {};
};

class Session : public modules::Session {
  public:
    Session(std::span<const Function> functions, std::span<const ConfiguredDecoder> configured_decoders,
            const StopFlag& stop)
        : functions_(functions), configured_decoders_(configured_decoders), stop_(stop) {
        for (const ConfiguredDecoder& configured : configured_decoders)
            desks_.push_back({BitMatrix(0, configured.bits_of.columns)});
    }

    void keep_journal(modules::Journal* journal) override {
        journal_ = journal != nullptr ? journal : &unread_;
    }

    void call(std::size_t function, Lanes lanes, std::span<const Word> arguments) override {
        const FunctionRow& row = kFunctions[static_cast<std::size_t>(functions_[function])];
        reserve(std::ranges::max(lanes) + 1);
        const std::size_t first_logged = journal_->calls.size();
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            const Lane lane = lanes[i];
            const std::span<const Word> own = arguments.subspan(i * row.arguments, row.arguments);
            const bool is_logged =
                std::ranges::binary_search(journal_->logged_shots, journal_->first_shot + lane);
            if (is_logged)
                journal_->calls.push_back(
                    {journal_->first_shot + lane, std::string(row.name), {own.begin(), own.end()}});
            if (own[0] >= configured_decoders_.size()) {
                fail(Code::InvalidOption, "there is no decoder {}: the configuration has {}, numbered from 0",
                     static_cast<std::int64_t>(own[0]), counted(configured_decoders_.size(), "decoder"));
            }
            switch (row.function) {
                case Function::Enqueue: enqueue(own[0], lane, own[1], own[2]); break;
                case Function::GetCorrections:
                    results_[lane] = get_corrections(own[0], lane, own[1], own[2] != 0);
                    break;
                case Function::Reset: reset_decoder(own[0], lane); break;
            }
            if (is_logged && row.results != 0) journal_->calls.back().result = results_[lane];
        }
        for (std::size_t id = 0; id < desks_.size(); ++id) {
            if (!desks_[id].full.empty()) decode(id, std::span(journal_->calls).subspan(first_logged));
        }
    }

    void wait(Lanes lanes, std::span<Word> results) override {
        for (std::size_t i = 0; i < results.size(); ++i) results[i] = results_[lanes[i]];
    }

    void reset(Lanes lanes) noexcept override {
        for (std::size_t id = 0; id < desks_.size(); ++id) {
            for (const Lane lane : lanes) {
                if (lane < results_.size()) reset_decoder(id, lane);
            }
        }
    }

    /// Bits that are still here belong to shots that exited, and those have no use for a correction.
    void reset_all() noexcept override {
        for (Desk& desk : desks_) {
            desk.buffers.resize(0);
            desk.filled.clear();
            desk.enqueues.clear();
            desk.corrections.clear();
            desk.full.clear();
        }
        results_.clear();
    }

  private:
    DecoderCounts& counts(std::size_t id) { return modules::counts_of(id, journal_->counts); }

    void reserve(std::size_t lanes) {
        if (lanes <= results_.size()) return;
        for (Desk& desk : desks_) {
            desk.buffers.resize(lanes);
            desk.filled.resize(lanes);
            desk.enqueues.resize(lanes);
            desk.corrections.resize(lanes);
        }
        results_.resize(lanes);
    }

    void enqueue(std::size_t id, Lane lane, Word size, Word bits) {
        Desk& desk = desks_[id];
        const std::size_t at = desk.filled[lane];
        if (size == 0 || size > 64)
            fail(Code::InvalidOption, "the size must be from 1 to 64, not {}",
                 static_cast<std::int64_t>(size));
        if (at + size > desk.buffers.columns()) {
            fail(Code::InvalidOption,
                 "{} would overflow the buffer of decoder {}, which has {} of the {} that its D_sparse reads",
                 counted(size, "bit"), id, at, desk.buffers.columns());
        }
        configured_decoders_[id].enqueue_check.check(id, desk.enqueues[lane]++, at + size);
        const Word kept = bits & ~Word{0} >> (64 - size);
        counts(id).excess_bits += kept != bits;
        desk.buffers[lane][at / 64] |= kept << at % 64;
        if (at % 64 + size > 64) desk.buffers[lane][at / 64 + 1] |= kept >> (64 - at % 64);
        if ((desk.filled[lane] += size) == desk.buffers.columns()) desk.full.push_back(lane);
    }

    Word get_corrections(std::size_t id, Lane lane, Word size, bool resets) {
        const ConfiguredDecoder& configured = configured_decoders_[id];
        Desk& desk = desks_[id];
        if (size == 0 || (size != configured.observables &&
                          size != static_cast<Word>(std::popcount(configured.flippable))))
            fail(Code::InvalidOption, "the size is {}, but decoder {} has {}",
                 static_cast<std::int64_t>(size), id, counted(configured.observables, "observable"));
        counts(id).early_reads += desk.filled[lane] != 0;
        const Word all = desk.corrections[lane];
        if (resets) desk.corrections[lane] = 0;
        if (size == configured.observables) return all;
        Word packed = 0;
        unsigned place = 0;
        for_each_one({&configured.flippable, 1},
                     [&](Index observable) { packed |= (all >> observable & 1) << place++; });
        return packed;
    }

    void reset_decoder(std::size_t id, Lane lane) {
        Desk& desk = desks_[id];
        if (desk.filled[lane] != 0) ++counts(id).leftovers;
        desk.clear(lane);
        desk.corrections[lane] = 0;
    }

    void decode(std::size_t id, std::span<DecoderCall> logged) {
        Desk& desk = desks_[id];
        const std::vector<Lane> lanes = std::exchange(desk.full, {});
        BitMatrix bits(lanes.size(), desk.buffers.columns());
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            std::ranges::copy(desk.buffers[lanes[i]], bits[i].begin());
            desk.clear(lanes[i]);
        }
        const BitMatrix syndromes = configured_decoders_[id].bits_of.times_each(bits);
        if (!desk.worker) desk.worker = configured_decoders_[id].decoder->start(stop_);
        const Verdicts verdicts = desk.worker(syndromes);
        for (std::size_t i = 0; i < lanes.size() && verdicts.flips.stride() != 0; ++i)
            desk.corrections[lanes[i]] ^= verdicts.flips[i][0];
        counts(id).decodes += lanes.size();
        counts(id).unconverged += std::ranges::count(verdicts.converged, 0);
        for (DecoderCall& call : logged) {
            const std::size_t i = std::ranges::find(lanes, call.shot - journal_->first_shot) - lanes.begin();
            if (i == lanes.size()) continue;
            call.decode = {ones_of(syndromes[i]),
                           verdicts.faults.empty() ? std::nullopt : std::optional(verdicts.faults[i]),
                           ones_of(verdicts.flips[i]), verdicts.converged[i] != 0};
        }
    }

    std::span<const Function> functions_;
    std::span<const ConfiguredDecoder> configured_decoders_;
    const StopFlag& stop_;
    std::vector<Desk> desks_;
    /// Each lane's unread result is kept here.
    std::vector<Word> results_;
    modules::Journal unread_;
    modules::Journal* journal_ = &unread_;
};

}  // namespace

std::unique_ptr<modules::Session> open_session(std::span<const Function> functions,
                                               std::span<const ConfiguredDecoder> configured_decoders,
                                               const StopFlag& stop) {
    return std::make_unique<Session>(functions, configured_decoders, stop);
}

}  // namespace hugrun::decoders
