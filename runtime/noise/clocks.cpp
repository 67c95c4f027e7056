#include "runtime/noise/clocks.hpp"

#include <algorithm>

namespace hugrun::quantum {
namespace {

using lanes::Cell;

/// Time stops here, after some 146 years, so that no sum wraps around.
constexpr Word kEndOfTime = Word{1} << 62;

Word later(Word a, Word b) { return std::max(a, b); }
Word after(Word time, Word duration) { return std::min(time + duration, kEndOfTime); }
Word sum(Word a, Word b) { return a + b; }
Word difference(Word a, Word b) { return a - b; }
Word with_bits(Word a, Word b) { return a | b; }
Word without_bits(Word a, Word b) { return a & ~b; }

template <Word (*kFunction)(Word, Word)>
Cell apply(const lanes::Lanes& lanes, const Cell& a, const Cell& b) {
    if (a.is_uniform() && b.is_uniform()) return {kFunction(a.word, b.word)};
    const auto on_64 = [](const Word* first, const Word* second, Word* out) {
        for (std::size_t i = 0; i < 64; ++i) out[i] = kFunction(first[i], second[i]);
    };
    return lanes.apply({kFunction, on_64}, a, b);
}

Cell latest(const lanes::Lanes& lanes, const Cell& a, const Cell& b) {
    return a.is_same(b) ? a : apply<later>(lanes, a, b);
}

/// Moves a mark up to now, and returns by how much.
Cell catch_up(const lanes::Lanes& lanes, Cell& mark, const Cell& now) {
    return mark.is_same(now) ? Cell() : apply<difference>(lanes, now, std::exchange(mark, now));
}

}  // namespace

void Clocks::start(const lanes::Lanes& lanes, bool batches_crosstalk) {
    data_ = std::make_shared<Data>(Data{&lanes, batches_crosstalk});
}

Clocks::Data& Clocks::own() {
    if (data_.use_count() > 1) data_ = std::make_shared<Data>(*data_);
    return *data_;
}

Cell Clocks::start_of(std::span<const Qubit> qubits) const {
    Cell start = data_->controller;
    for (const Qubit qubit : qubits) start = latest(*data_->lanes, start, data_->qubits[qubit].ready);
    return start;
}

Cell Clocks::dephasing_before(std::span<const Qubit> qubits, Qubit qubit) const {
    return apply<difference>(*data_->lanes, start_of(qubits), data_->qubits[qubit].charged.dephasing);
}

Exposure Clocks::gathered(Qubit qubit) const {
    const lanes::Lanes& lanes = *data_->lanes;
    const Cell now = start_of({&qubit, 1});
    Exposure marks = gathered_since(qubit);
    return {catch_up(lanes, marks.waiting, now), catch_up(lanes, marks.dephasing, now),
            catch_up(lanes, marks.crosstalk, data_->crosstalk)};
}

std::array<Exposure, 2> Clocks::run(std::span<const Qubit> qubits, Word duration, bool ends_dephasing) {
    Data& data = own();
    const lanes::Lanes& lanes = *data.lanes;
    const Cell start = start_of(qubits);
    const Cell end = duration == 0 ? start : apply<after>(lanes, start, {duration});
    std::array<Exposure, 2> exposures;
    for (std::size_t i = 0; i < qubits.size(); ++i) {
        auto& [ready, charged] = data.qubits[qubits[i]];
        ready = end;
        exposures[i].waiting = catch_up(lanes, charged.waiting, start);
        if (!ends_dephasing) continue;
        exposures[i].dephasing = catch_up(lanes, charged.dephasing, start);
        exposures[i].crosstalk = catch_up(lanes, charged.crosstalk, data.crosstalk);
    }
    data.batch = {};
    return exposures;
}

void Clocks::add_crosstalk(Qubit source, Word amount) {
    Data& data = *data_;
    const lanes::Lanes& lanes = *data.lanes;
    data.crosstalk = apply<sum>(lanes, data.crosstalk, apply<without_bits>(lanes, {amount}, data.batch));
    if (data.batches_crosstalk) data.batch = apply<with_bits>(lanes, data.batch, {amount});
    data.qubits[source].charged.crosstalk = data.crosstalk;
}

Exposure Clocks::measure(Qubit qubit, Word duration, bool ends_dephasing) {
    Cell batch = data_->batch;
    Exposure exposure = std::move(run({&qubit, 1}, duration, ends_dephasing)[0]);
    Data& data = *data_;
    data.batch = std::move(batch);
    data.last_result = latest(*data.lanes, data.last_result, data.qubits[qubit].ready);
    add_crosstalk(qubit, Exposure::kOneMeasurement);
    return exposure;
}

void Clocks::reset(Qubit qubit, Word duration, bool is_ideal) {
    Data& data = own();
    if (qubit >= data.qubits.size()) data.qubits.resize(qubit + 1);
    const Cell start = start_of({&qubit, 1});
    auto& [ready, charged] = data.qubits[qubit];
    ready = duration == 0 ? start : apply<after>(*data.lanes, start, {duration});
    charged.waiting = charged.dephasing = ready;
    add_crosstalk(qubit, is_ideal ? 0 : Exposure::kOneReset);
}

void Clocks::wait_for_results() {
    if (data_->last_result.is_same({0})) return;
    Data& data = own();
    data.controller = latest(*data.lanes, data.controller, std::exchange(data.last_result, {}));
    data.batch = {};
}

void Clocks::expect_answer(Word key, Word latency) {
    if (latency == 0) return;
    Data& data = own();
    data.answers[key] = apply<after>(*data.lanes, data.controller, {latency});
}

void Clocks::wait_for_answer(Word key) {
    if (!data_->answers.contains(key)) return;
    Data& data = own();
    data.controller = latest(*data.lanes, data.controller, data.answers.extract(key).mapped());
}

Cell Clocks::elapsed() const {
    Cell end = data_->controller;
    for (const OfQubit& qubit : data_->qubits) end = latest(*data_->lanes, end, qubit.ready);
    return end;
}

void Clocks::merge(const Clocks& other, const lanes::Mask& its_lanes, const lanes::Mask& all) {
    if (data_ == other.data_) return;
    Data& data = own();
    const Data& theirs = *other.data_;
    const auto blend = [&](Cell& own, const Cell& its) {
        if (!own.is_same(its)) data.lanes->blend(own, its, its_lanes, all);
    };
    // A qubit or an answer that one side has never had is at time 0 there.
    const OfQubit unused;
    data.qubits.resize(std::max(data.qubits.size(), theirs.qubits.size()));
    for (std::size_t qubit = 0; qubit < data.qubits.size(); ++qubit) {
        auto& [ready, charged] = data.qubits[qubit];
        const OfQubit& its = qubit < theirs.qubits.size() ? theirs.qubits[qubit] : unused;
        blend(ready, its.ready);
        blend(charged.waiting, its.charged.waiting);
        blend(charged.dephasing, its.charged.dephasing);
        blend(charged.crosstalk, its.charged.crosstalk);
    }
    for (const auto& [key, time] : theirs.answers) data.answers.try_emplace(key);
    for (auto& [key, time] : data.answers)
        blend(time, theirs.answers.contains(key) ? theirs.answers.at(key) : Cell());
    for (const auto member : {&Data::controller, &Data::last_result, &Data::crosstalk, &Data::batch})
        blend(data.*member, theirs.*member);
}

}  // namespace hugrun::quantum
