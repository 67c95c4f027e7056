#include "runtime/analysis/symbolic_modules.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/cases.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/modules/contexts.hpp"

namespace hugrun::analysis {
namespace {

using decoders::Function;

/// The plain words that some words stand for, in each of their cases.
class WordCases {
  public:
    WordCases(Bits& bits, const Words& words, std::span<const Word> symbolic, Bit guard) {
        std::vector<Bit> varying;
        for (const Word word : symbolic) {
            Word& fixed = fixed_.emplace_back();
            for (unsigned place = 0; const Bit digit : words.digits(word)) {
                if (digit == kTrue) fixed |= Word{1} << place;
                if (!is_constant(digit)) {
                    varying.push_back(digit);
                    places_.emplace_back(fixed_.size() - 1, place);
                }
                ++place;
            }
        }
        cases = Cases::of(bits, std::move(varying), guard);
    }

    std::optional<Cases> cases;

    std::vector<Word> operator[](std::size_t number) const {
        std::vector<Word> plain = fixed_;
        for (const std::uint32_t one : cases->ones[number])
            plain[places_[one].first] |= Word{1} << places_[one].second;
        return plain;
    }

  private:
    std::vector<Word> fixed_;
    std::vector<std::pair<std::size_t, unsigned>> places_;  // The word and the digit of each varying bit.
};

}  // namespace

SymbolicModules::SymbolicModules(Symbols& symbols, Words& words, const StopFlag& stop)
    : symbols_(symbols), bits_(symbols.bits), words_(words), stop_(stop) {
    for (const modules::Dialect dialect : {modules::Dialect::Gpu, modules::Dialect::Wasm})
        linked_[dialect] = modules_of(symbols.executable(), dialect);
}

std::span<const decoders::ConfiguredDecoder> SymbolicModules::decoders_for(const ModuleCall& call) const {
    const modules::Module* const module = linked_.at(call.context.first)->modules[call.module].module.get();
    return module != nullptr ? decoders::decoders_of(*module)
                             : std::span<const decoders::ConfiguredDecoder>();
}

std::size_t SymbolicModules::plain_arguments(const ModuleCall& call) const {
    if (decoders_for(call).empty()) return 0;
    const decoders::FunctionRow& row =
        decoders::function_of(linked_.at(call.context.first)->lookups[call.lookup]);
    return row.function == Function::Enqueue ? 2 : row.arguments;
}

void SymbolicModules::call(const ModuleCall& call, std::vector<Word> arguments, Callers callers) {
    State& state = states_[call.context];
    const bool is_decoder = !decoders_for(call).empty();
    state.asked_decoder =
        bits_.choose_exactly(callers.sharing_guard(), is_decoder ? kTrue : kFalse, state.asked_decoder);
    if (is_decoder) return call_decoder(state, call, arguments, callers);
    state.events.push_back({callers.sharing_guard(), call, std::move(arguments), std::nullopt});
}

void SymbolicModules::call_decoder(State& state, const ModuleCall& call, std::span<const Word> arguments,
                                   Callers callers) {
    const std::span configured_decoders = decoders_for(call);
    const Word id = arguments[0];
    if (id >= configured_decoders.size()) fail(Code::InvalidOption, "there is no decoder {}", id);
    SymbolicDecoder& decoder =
        state.decoders.try_emplace(id, configured_decoders[id], bits_, stop_).first->second;
    switch (decoders::function_of(linked_.at(call.context.first)->lookups[call.lookup]).function) {
        case Function::Reset: return decoder.reset(callers);
        case Function::Enqueue: {
            Words::Digits digits = words_.digits(arguments[2]);
            if (arguments[1] == 0 || arguments[1] > digits.size())
                fail(Code::InvalidOption, "an enqueue must have from 1 to 64 bits");
            const std::span enqueued = std::span(digits).first(arguments[1]);
            for (Bit& bit : enqueued) bit = is_lost(bit) ? symbols_.stand_in_for(bit) : bit;
            return decoder.enqueue(enqueued, callers);
        }
        case Function::GetCorrections: break;
    }
    const Words::Digits answer = decoder.get_corrections(arguments[1], arguments[2] != 0, callers);
    for (std::size_t i = 0; i < answer.size(); ++i)
        state.answer[i] = bits_.choose_exactly(callers.sharing_guard(), answer[i], state.answer[i]);
}

std::vector<Word> SymbolicModules::read(Context context, std::size_t count, Callers callers) {
    State& state = states_[context];
    std::vector<Word> results(count, words_.from_digits(state.answer));
    const Bit asked_other = bits_.both_exactly(callers.guard, negated(state.asked_decoder));
    if (asked_other == kFalse) return results;
    for (Event& event : state.events) {
        if (event.call && !event.results && bits_.both_exactly(event.guard, asked_other) != kFalse)
            event.results = count;
    }
    if (count == 0) return results;
    const auto answers =
        state.has_too_many_cases ? std::nullopt : replay(context.first, state.events, count, asked_other);
    state.has_too_many_cases = !answers;
    for (std::size_t i = 0; i < count; ++i) {
        const Word answer =
            answers ? (*answers)[i] : words_.all(symbols_.unknown("a module's answers to too many inputs"));
        results[i] = asked_other == callers.guard ? answer : words_.choose(asked_other, answer, results[i]);
    }
    return results;
}

void SymbolicModules::dispose(Context context, Callers callers) {
    if (callers.are_alone) {
        states_.erase(context);
        return;
    }
    State& state = states_[context];
    state.events.push_back({callers.guard, std::nullopt, {}, std::nullopt});
    for (auto& [id, decoder] : state.decoders) decoder.reset(callers);
}

std::optional<std::vector<Word>> SymbolicModules::replay(modules::Dialect dialect,
                                                         std::span<const Event> events, std::size_t count,
                                                         Bit guard) {
    constexpr std::uint64_t kMostCalls = 50'000'000;
    // Each event is a word that says whether it happens, and then its arguments.
    std::vector<Word> symbolic;
    for (const Event& event : events) {
        symbolic.push_back(words_.from_bit(event.guard));
        for (const Word argument : event.arguments)
            symbolic.push_back(words_.choose(event.guard, argument, 0));
    }
    const WordCases words(bits_, words_, symbolic, guard);
    if (!words.cases) return std::nullopt;
    const std::size_t total = words.cases->ones.size();
    if ((calls_made_ += total * events.size()) > kMostCalls) return std::nullopt;

    const std::size_t widest = std::min(linked_.at(dialect)->most_lanes(), std::size_t{1024});
    modules::Contexts contexts(linked_.at(dialect), stop_);
    std::vector<Word> answers(total * count);
    for (std::size_t first = 0; first < total; first += widest) {
        if (stop_) fail(Code::LimitExceeded, "the check was stopped");
        std::vector<std::vector<Word>> plain;
        while (plain.size() < std::min(widest, total - first)) plain.push_back(words[first + plain.size()]);
        for (std::size_t offset = 0; const Event& event : events) {
            std::vector<modules::Lane> lanes;
            std::vector<Word> arguments;
            for (modules::Lane lane = 0; lane < plain.size(); ++lane) {
                if (plain[lane][offset] == 0) continue;
                lanes.push_back(lane);
                std::copy_n(plain[lane].data() + offset + 1, event.arguments.size(),
                            std::back_inserter(arguments));
            }
            offset += 1 + event.arguments.size();
            if (lanes.empty()) continue;
            if (!event.call) {
                contexts.dispose(0, lanes);
                continue;
            }
            contexts.call(0, event.call->module, event.call->lookup, lanes, arguments);
            if (!event.results) continue;
            std::vector<Word> results(lanes.size() * *event.results);
            contexts.wait(0, lanes, results);
            // A lane's last call is the one that is being read.
            for (std::size_t i = 0; i < lanes.size() && *event.results == count; ++i)
                std::copy_n(results.data() + i * count, count, answers.data() + (first + lanes[i]) * count);
        }
        contexts.end_shot();
    }
    std::vector<Word> results;
    for (std::size_t i = 0; i < count; ++i) {
        Words::Digits digits;
        for (std::size_t place = 0; place < digits.size(); ++place)
            digits[place] = words.cases->bit_with(
                [&](std::size_t each) { return (answers[each * count + i] >> place & 1) != 0; });
        results.push_back(words_.from_digits(digits));
    }
    return results;
}

}  // namespace hugrun::analysis
