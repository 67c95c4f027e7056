#include "runtime/plugins/caller.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/base/stopped.hpp"

namespace hugrun::plugins {
namespace {

/// The words of one call for a wide group: 32 MiB.
constexpr std::size_t kMostColumnWords = std::size_t{1} << 22;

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
                  *handle = static_cast<Caller*>(call)->objects_.keep(made, destroy);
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

std::exception_ptr Caller::failure_of(const char* message) {
    try {
        if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
        throw Error(Code::OpFailed, message);
    } catch (const Error& error) {
        return std::make_exception_ptr(
            Error(Code::OpFailed, fmt::format("{} failed: {}", callee_->description, error.what())));
    } catch (const Stopped&) {
        return std::current_exception();
    }
}

void Caller::throw_failure(const char* message) { std::rethrow_exception(failure_of(message)); }

void Caller::call_one_row() {
    const bool is_logged = callee_->has_side_effects && log_->is_in_use();
    rows_.clear();
    if (has_context()) rows_.push_back({0, in[callee_->bound.input_words]});
    if (callee_->defers_gates) std::fill_n(out + callee_->bound.output_words, 2, 0);
    // A wide group never shares a row while it replays, so any answer is a single shot's.
    if (const auto answer = is_logged ? log_->replay(0) : std::nullopt) return replay_one_row(*answer);

    const char* const message = invoke();
    const std::exception_ptr failure = message != nullptr ? failure_of(message) : nullptr;
    if (is_logged && has_context()) {
        // A single shot's gates have been applied at once, and no script has them.
        if (rows_[0].steps > 0) log_->stop_recording();
        new_lanes_.assign(1, 0);
        record_row(0, failure);
    } else if (is_logged) {
        log_->record(group_->lanes().active, {out, callee_->bound.output_words}, 1, failure);
    }
    // A shot's outputs before its panic are kept.
    emit_outputs();
    if (failure) std::rethrow_exception(failure);
}

void Caller::replay_one_row(const modules::CallLog::Answer& answer) {
    const std::size_t outputs = callee_->bound.output_words;
    for (std::size_t i = 0; i < outputs; ++i) out[i] = answer[i];
    if (has_context()) {
        rows_[0] = attached_row(0, rows_[0].position, answer[outputs]);
        emit_outputs();
    }
    if (answer.failure != nullptr) std::rethrow_exception(*answer.failure);
    if (!has_context()) return;
    try {
        perform(*group_, rows_[0].script, rows_[0].position);
    } catch (const Error& error) {
        std::rethrow_exception(failure_of(error.what()));
    }
}

void Caller::call(vm::NativeContext& group, const Callee& callee, std::span<const lanes::Cell> operands,
                  std::span<lanes::Cell> results) {
    group_ = &group;
    callee_ = &callee;
    const lanes::Lanes& all = group.lanes();
    const std::size_t inputs = callee.bound.input_words;
    const std::size_t outputs = callee.bound.output_words;
    const std::span active = all.listed(all.active);
    if (active.size() * (inputs + outputs) > kMostColumnWords) throw lanes::TooWide();

    const bool replays = callee.has_side_effects && log_->is_replaying();
    replayed_rows_.clear();
    replays ? replay_lanes(active, operands.data() + inputs)
            : new_lanes_.assign(active.begin(), active.end());
    call_new_lanes(operands, new_lanes_.size() == active.size());

    const Word* word = out;
    if (new_lanes_.size() == active.size()) {
        for (lanes::Cell& cell : results.first(outputs))
            cell = all.for_each_lane([&](lanes::Lane) { return *word++; });
    } else {
        for (std::size_t i = 0; i < outputs; ++i) {
            Word* const column = answers_.data() + i * all.size();
            for (const lanes::Lane lane : new_lanes_) column[lane] = *word++;
            results[i] = all.for_each_lane([&](lanes::Lane lane) { return column[lane]; });
        }
        const auto middle = rows_.insert(rows_.end(), std::move_iterator(replayed_rows_.begin()),
                                         std::move_iterator(replayed_rows_.end()));
        std::ranges::inplace_merge(rows_, middle, {}, &Row::lane);
    }
    emit_outputs();
    if (!callee.defers_gates) return;
    Row* next = rows_.data();
    results[outputs] = all.for_each_lane([&](lanes::Lane) { return number_of(group, next++->script); });
    results[outputs + 1] = operands[inputs];
}

void Caller::replay_lanes(std::span<const lanes::Lane> active, const lanes::Cell* positions) {
    const std::size_t outputs = callee_->bound.output_words;
    const std::size_t size = group_->lanes().size();
    answers_.resize(std::max(answers_.size(), outputs * size));
    new_lanes_.clear();
    for (const lanes::Lane lane : active) {
        const std::optional<modules::CallLog::Answer> answer = log_->replay(lane);
        if (!answer) {
            new_lanes_.push_back(lane);
            continue;
        }
        if (answer->failure != nullptr) std::rethrow_exception(*answer->failure);
        for (std::size_t i = 0; i < outputs; ++i) answers_[i * size + lane] = (*answer)[i];
        if (has_context())
            replayed_rows_.push_back(attached_row(lane, positions->at(lane), (*answer)[outputs]));
    }
}

void Caller::call_new_lanes(std::span<const lanes::Cell> operands, bool are_all_new) {
    const std::size_t inputs = callee_->bound.input_words;
    rows = new_lanes_.size();
    rows_.clear();
    if (rows == 0) return;
    columns_.resize(std::max(columns_.size(), rows * (inputs + answer_words())));
    Word* word = columns_.data();
    in = word;
    for (const lanes::Cell& cell : operands.first(inputs)) {
        for (const lanes::Lane lane : new_lanes_) *word++ = cell.at(lane);
    }
    out = word;
    if (has_context()) {
        for (const lanes::Lane lane : new_lanes_) rows_.push_back({lane, operands[inputs].at(lane)});
    }
    // The call may isolate a lane, which changes the active ones.
    const lanes::Mask active = group_->lanes().active;
    needs_single_shots_ = false;
    const char* const message = invoke();

    if (callee_->has_side_effects && log_->is_recording()) {
        if (message == nullptr && are_all_new) {
            Word* attachment = out + rows * callee_->bound.output_words;
            for (const Row& own : rows_) *attachment++ = attach(own);
            log_->record(active, {out, rows * answer_words()}, rows);
        } else if (message == nullptr || row < rows) {
            for (std::size_t i = 0; i < (message == nullptr ? rows : row); ++i) record_row(i, nullptr);
        }
    }
    const std::exception_ptr failure = message != nullptr ? failure_of(message) : nullptr;
    if (failure && callee_->has_side_effects && row < rows) record_row(row, failure);
    if (needs_single_shots_) throw lanes::TooWide{1};
    if (failure) std::rethrow_exception(failure);
    check_width();
}

void Caller::record_row(std::size_t index, std::exception_ptr failure) {
    if (!log_->is_recording()) return;
    std::vector<Word> words;
    for (std::size_t i = 0; i < callee_->bound.output_words; ++i) words.push_back(out[i * rows + index]);
    if (has_context()) words.push_back(attach(rows_[index]));
    log_->record(new_lanes_[index], words, std::move(failure));
}

/// An attachment is the number of words of the outputs, those words, and the script.
Word Caller::attach(const Row& own) {
    if (own.outputs.empty() && own.script.empty()) return 0;
    std::vector<Word> words = {own.outputs.size()};
    words.insert(words.end(), own.outputs.begin(), own.outputs.end());
    words.insert(words.end(), own.script.begin(), own.script.end());
    return log_->attach(words);
}

Caller::Row Caller::attached_row(lanes::Lane lane, Word position, Word number) const {
    if (number == 0) return {lane, position};
    const std::span words = log_->attached(number);
    const auto script = words.begin() + 1 + static_cast<std::ptrdiff_t>(words[0]);
    return {lane, position, 0, {words.begin() + 1, script}, {script, words.end()}};
}

void Caller::drop(vm::NativeContext& group, Word handle) {
    const auto lane = static_cast<lanes::Lane>(group.shot() - group.lanes().first_shot());
    if (log_->replay(lane)) return;
    objects_.release(handle);
    log_->record(lane, {});
}

/// The shots' first outputs go out by site, then their second ones, and so on.
void Caller::emit_outputs() {
    for (const Row& own : rows_) {
        for (std::uint32_t rank = 0; 2 * std::size_t{rank} < own.outputs.size(); ++rank)
            outputs_.push_back({rank, static_cast<std::uint32_t>(own.outputs[2 * rank]), own.lane,
                                own.outputs[2 * rank + 1]});
    }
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

void Caller::start_shot(modules::Journal& /*journal*/) {
    births_before_ = objects_.births();
    objects_before_ = objects_.size();
    outputs_.clear();
}

void Caller::end_shot() noexcept {
    objects_.clear();
    states_.clear();
}

void Caller::end_with_pending_shots(bool has_group_finished) noexcept {
    if (has_group_finished) objects_.clear_after(births_before_);
}

Caller::Row& Caller::current() {
    if (callee_->bound.needs != kHugrunContext || row >= rows_.size())
        fail(Code::OpFailed, "it uses a context that it did not ask for");
    return rows_[row];
}

Word Caller::current_shot() const {
    const lanes::Lanes& all = group_->lanes();
    return all.first_shot() + (all.size() > 1 && row < new_lanes_.size() ? new_lanes_[row] : 0);
}

void Caller::check_stop() const {
    if (stop_) throw Stopped();
}

void Caller::draw(Word* bits) {
    *bits = lanes::random_block(group_->seed(), next_position(), current_shot())[0];
}

Word Caller::next_position() {
    Row& own = current();
    return mix(own.position, own.steps++);
}

void Caller::make_string(HugrunText text, Word* word) {
    *word = group_->add_string(std::string(view_of(text)));
}

void Caller::count_objects() const {
    constexpr std::size_t kMostInShot = std::size_t{1} << 24;
    if (objects_.size() <= objects_before_ + kMostInShot) return;
    check_width();
    fail(Code::OpFailed, "the shot has more than {} objects", kMostInShot);
}

void Caller::check_width() const {
    constexpr std::size_t kMostInGroup = std::size_t{1} << 20;
    if (objects_.size() > objects_before_ + kMostInGroup && group_->lanes().size() > 1)
        throw lanes::TooWide();
}

void Caller::find_state(const void* key, Word** word) {
    std::vector<Word>& words = states_[key];
    words.resize(log_->places());
    *word = &words[log_->place(current().lane)];
}

void Caller::add_output(HugrunText tag, HugrunOutputKind kind, Word word) {
    Row& own = current();
    const auto sites = callee_->sites.find(view_of(tag));
    if (sites == callee_->sites.end())
        fail(Code::OpFailed, "its plugin has not declared the tag {}", printable(view_of(tag)));
    const std::uint32_t site = sites->second.at(kind);
    if (group_->keeps(site)) own.outputs.insert(own.outputs.end(), {site, word});
}

void Caller::add_gate(HugrunText name, const Word* qubits, std::size_t qubit_count, const double* angles,
                      std::size_t angle_count) {
    Row& own = current();
    const quantum::Operation gate = operation_of(view_of(name), {qubits, qubit_count}, {angles, angle_count});
    if (group_->lanes().size() == 1) return group_->processor().apply(gate, next_position());
    needs_single_shots_ |= !callee_->defers_gates;
    note_gate(own.script, gate, own.steps++);
}

/// The plugin needs the answer at once, which a wide group can give only by being given up afterwards.
void Caller::act_on_qubit(HugrunQubitAction action, Word* word) {
    Row& own = current();
    if (group_->lanes().size() > 1) {
        needs_single_shots_ = true;
        if (!own.performed) group_->isolate(own.lane);
        const std::size_t first = own.performed.value_or(0);
        perform(*group_, std::span(own.script).subspan(first), own.position);
        note_action(own.script, action, *word, own.steps);
        own.performed = own.script.size();
    }
    *word = perform(*group_, action, *word, next_position());
}

}  // namespace hugrun::plugins
