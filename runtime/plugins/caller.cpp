#include "runtime/plugins/caller.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/listing.hpp"

namespace hugrun::plugins {
namespace {

/// The words of one call for a wide group: 32 MiB.
constexpr std::size_t kMostColumnWords = std::size_t{1} << 22;

/// A gate's index, its step, three qubits and two angles.
constexpr std::size_t kWordsPerGate = 7;

/// The scripts of a group, each kept once, so that shots which do the same stay together. Number 0 is empty.
struct Scripts {
    std::map<std::vector<Word>, Word> numbers;
    std::vector<const std::vector<Word>*> by_number = {nullptr};
};

Word number_of(vm::Group& group, std::vector<Word>& script) {
    if (script.empty()) return 0;
    auto& [numbers, by_number] = group.shared<Scripts>();
    const auto [entry, is_new] = numbers.try_emplace(std::move(script), by_number.size());
    if (is_new) {
        by_number.push_back(&entry->first);
        group.charge(100 + sizeof(Word) * entry->first.size());
    }
    return entry->second;
}

quantum::Operation operation_of(std::string_view name, std::span<const Word> qubits,
                                std::span<const double> angles) {
    const std::span gates = quantum::gates();
    const auto gate = std::ranges::find(gates, name, &quantum::Gate::name);
    if (gate == gates.end()) {
        fail(Code::OpFailed, "there is no gate named {}; the gates are {}", printable(name),
             with_commas(gates, &quantum::Gate::name));
    }
    if (qubits.size() != gate->qubits || angles.size() != gate->angles) {
        fail(Code::OpFailed, "the gate {} takes {} and {}, not {} and {}", name,
             counted(gate->qubits, "qubit"), counted(gate->angles, "angle"), qubits.size(), angles.size());
    }
    for (const Word qubit : qubits) {
        if (std::ranges::count(qubits, qubit) > 1)
            fail(Code::OpFailed, "the gate {} is given a qubit twice", name);
    }
    quantum::Operation operation{&*gate};
    std::ranges::copy(qubits, operation.qubits.begin());
    std::ranges::copy(angles, operation.angles.begin());
    return operation;
}

}  // namespace

template <auto kMethod, class... Arguments>
const char* Caller::serve(HugrunCall* call, Arguments... arguments) noexcept {
    Caller& caller = *static_cast<Caller*>(call);
    try {
        if (caller.thrown_) return "the call has been abandoned";
        (caller.*kMethod)(arguments...);
        return nullptr;
    } catch (...) {
        caller.thrown_ = std::current_exception();
        return detail::current_failure();
    }
}

Caller::Caller(const std::atomic<bool>& stop)
    : HugrunCall{
          .string = [](HugrunCall* call,
                       Word word) { return to_text(static_cast<Caller*>(call)->group_->string(word)); },
          .add_string = serve<&Caller::make_string>,
          .keep =
              [](HugrunCall* call, void* made, void (*destroy)(void*), Word* handle) {
                  // The object is taken in any case.
                  *handle = static_cast<Caller*>(call)->objects.keep(made, destroy);
                  return serve<&Caller::count_objects>(call);
              },
          .object = serve<&Caller::find_object>,
          .release = serve<&Caller::release_object>,
          .go_on = serve<&Caller::check_stop>,
          .shot = [](HugrunCall* call) { return static_cast<Caller*>(call)->current_shot(); },
          .random =
              [](HugrunCall* call) {
                  Word bits = 0;
                  serve<&Caller::draw>(call, &bits);
                  return bits;
              },
          .state = serve<&Caller::find_state>,
          .output = serve<&Caller::add_output>,
          .gate = serve<&Caller::add_gate>,
          .act = serve<&Caller::act_on_qubit>,
      },
      stop_(stop) {}

void Caller::fail_with(const char* message) {
    // A shot's outputs before its panic are kept.
    if (group_->lanes().size() == 1) emit_outputs();
    try {
        if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
        throw Error(Code::OpFailed, message);
    } catch (const Error& error) {
        fail(Code::OpFailed, "{} failed: {}", callee_->description, error.what());
    }
}

void Caller::invoke_with_context(vm::Group& group, const Callee& callee) {
    rows_.clear();
    rows_.push_back({0, in[callee.bound.input_words]});
    invoke(group, callee);
    emit_outputs();
    if (callee.defers_gates) std::fill_n(out + callee.bound.output_words, 2, 0);
}

void Caller::call(vm::Group& group, const Callee& callee, std::span<const vm::Cell> operands,
                  std::span<vm::Cell> results) {
    const lanes::Lanes& all = group.lanes();
    const std::span listed = all.listed(all.active);
    active_.assign(listed.begin(), listed.end());
    rows = active_.size();
    const std::size_t inputs = callee.bound.input_words;
    const std::size_t outputs = callee.bound.output_words;
    if (rows * (inputs + outputs) > kMostColumnWords) throw lanes::TooWide();
    if (columns_.size() < rows * (inputs + outputs)) columns_.resize(rows * (inputs + outputs));
    Word* word = columns_.data();
    in = word;
    for (const vm::Cell& cell : operands.first(inputs)) {
        for (const lanes::Lane lane : active_) *word++ = cell.at(lane);
    }
    out = word;
    rows_.clear();
    if (callee.bound.needs == kHugrunContext) {
        for (const lanes::Lane lane : active_) rows_.push_back({lane, operands[inputs].at(lane)});
    }
    invoke(group, callee);

    for (vm::Cell& cell : results.first(outputs))
        cell = all.for_each_lane([&](lanes::Lane) { return *word++; });
    emit_outputs();
    if (!callee.defers_gates) return;
    Row* next = rows_.data();
    results[outputs] = all.for_each_lane([&](lanes::Lane) { return number_of(group, next++->script); });
    results[outputs + 1] = operands[inputs];
}

/// The shots' first outputs go out by site, then their second ones, and so on.
void Caller::emit_outputs() {
    if (outputs_.empty()) return;
    lanes::Lanes& all = group_->lanes();
    const auto key = [](const Output& output) { return std::pair(output.rank, output.site); };
    std::ranges::sort(outputs_, {}, key);
    for (auto first = outputs_.begin(), last = first; first != outputs_.end(); first = last) {
        if (all.size() == 1) {
            group_->output_scalar(first->site, {last++->word});
            continue;
        }
        const lanes::Block bits = all.new_bits();
        lanes::Block words = all.new_words();
        std::fill_n(bits.data(), all.words(), 0);
        for (; last != outputs_.end() && key(*last) == key(*first); ++last) {
            bits.data()[last->lane / 64] |= Word{1} << last->lane % 64;
            words.data()[last->lane] = last->word;
        }
        all.within(all.where(all.active, {bits.data()}),
                   [&] { group_->output_scalar(first->site, all.from_words(std::move(words))); });
    }
    outputs_.clear();
}

void Caller::apply_gates(vm::Group& group, const Word* script_and_position, Word* /*none*/) {
    if (script_and_position[0] == 0) return;
    // Shots that were set aside among the gates come here again for the rest.
    if (group.modifiers().due.empty()) {
        const std::vector<Word>& script = *group.shared<Scripts>().by_number[script_and_position[0]];
        for (std::size_t i = 0; i < script.size(); i += kWordsPerGate) {
            const Word* const gate = &script[i];
            group.modifiers().submit({{&quantum::gates()[gate[0]],
                                       {gate[2], gate[3], gate[4]},
                                       {vm::as_real(gate[5]), vm::as_real(gate[6])}},
                                      vm::mix(script_and_position[1], gate[1])});
        }
    }
    group.processor().apply_due();
}

void Caller::end_shot() noexcept {
    objects.clear();
    states_.clear();
    outputs_.clear();
}

Caller::Row& Caller::current() {
    if (callee_->bound.needs != kHugrunContext || row >= rows_.size())
        fail(Code::OpFailed, "it uses a context that it did not ask for");
    return rows_[row];
}

Word Caller::current_shot() const {
    const lanes::Lanes& all = group_->lanes();
    return all.first_shot() + (all.size() > 1 && row < active_.size() ? active_[row] : 0);
}

void Caller::check_stop() const {
    if (stop_) throw quantum::Stopped();
}

void Caller::draw(Word* bits) {
    *bits = lanes::random_block(group_->seed(), next_position(), current_shot())[0];
}

Word Caller::next_position() {
    Row& own = current();
    return vm::mix(own.position, own.steps++);
}

void Caller::make_string(HugrunText text, Word* word) {
    *word = group_->add_string(std::string(view_of(text)));
}

void Caller::count_objects() const {
    constexpr std::size_t kMostInGroup = std::size_t{1} << 20;
    constexpr std::size_t kMostInShot = std::size_t{1} << 24;
    if (objects.size() > kMostInGroup && group_->lanes().size() > 1) throw lanes::TooWide();
    if (objects.size() > kMostInShot) fail(Code::OpFailed, "the shot has more than {} objects", kMostInShot);
}

void Caller::find_state(const void* key, Word** word) {
    std::vector<Word>& words = states_[key];
    words.resize(group_->lanes().size());
    *word = &words[current().lane];
}

void Caller::add_output(HugrunText tag, HugrunOutputKind kind, Word word) {
    Row& own = current();
    const auto sites = callee_->sites.find(view_of(tag));
    if (sites == callee_->sites.end())
        fail(Code::OpFailed, "its plugin has not declared the tag {}", printable(view_of(tag)));
    const std::uint32_t site = sites->second.at(kind);
    if (group_->keeps(site)) outputs_.push_back({own.outputs++, site, own.lane, word});
}

void Caller::add_gate(HugrunText name, const Word* qubits, std::size_t qubit_count, const double* angles,
                      std::size_t angle_count) {
    Row& own = current();
    const quantum::Operation gate = operation_of(view_of(name), {qubits, qubit_count}, {angles, angle_count});
    if (group_->lanes().size() == 1) return group_->processor().apply(gate, next_position());
    if (!callee_->defers_gates) throw lanes::TooWide();
    own.script.insert(own.script.end(),
                      {quantum::index_of(*gate.gate), own.steps++, gate.qubits[0], gate.qubits[1],
                       gate.qubits[2], vm::from_real(gate.angles[0]), vm::from_real(gate.angles[1])});
}

/// The plugin needs the answer at once, which a wide group cannot give.
void Caller::act_on_qubit(HugrunQubitAction action, Word* word) {
    using quantum::Readout;
    current();
    if (group_->lanes().size() > 1) throw lanes::TooWide();
    quantum::Processor& processor = group_->processor();
    if (action == kHugrunAllocate) {
        *word = processor.allocate(next_position());
        if (*word == quantum::kNoQubit) fail(Code::OpFailed, "no more qubits are available to allocate");
        return;
    }
    const Readout readout = action == kHugrunMeasure ? Readout::MeasureKeep
                            : action == kHugrunReset ? Readout::Reset
                                                     : Readout::Free;
    *word = processor.measure(*word, readout, next_position()).at(0);
}

}  // namespace hugrun::plugins
