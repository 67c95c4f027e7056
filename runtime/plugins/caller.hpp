#pragma once

#include <map>

#include "extension/plugin/table.hpp"
#include "runtime/plugins/objects.hpp"
#include "runtime/plugins/scripts.hpp"

namespace hugrun::plugins {

/// An implementation, bound to one signature.
struct Callee {
    Callee() = default;
    Callee(const Callee&) = delete;
    Callee& operator=(const Callee&) = delete;
    ~Callee() {
        if (bound.destroy != nullptr) bound.destroy(bound.data);
    }

    /// It names the callee in messages, as in "the op example.add".
    std::string description;
    HugrunBound bound = {};
    std::vector<HugrunPassing> passing;
    /// Only hugrun's own callees are known to have none.
    bool has_side_effects = true;
    /// Whether it has two more results, for `apply_gates`.
    bool defers_gates = false;
    /// Gives the output site for each tag and each `HugrunOutputKind`.
    std::map<std::string, std::array<std::uint32_t, 4>, std::less<>> sites;
};

/// Calls plugins for the groups of one thread, and serves what they ask for.
///
/// The operands of a call are its flat inputs and, if it has a context, its position. A gate may split a side
/// and make some shots run its instruction again, which a plugin must not see. So in a wide group
/// each shot's gates are only noted as a *script*, for the next instruction to apply.
///
/// A plugin sees each shot's calls once. In a wide group their answers are recorded in the group's log: the
/// output words and, with a context, the number of an attachment with the shot's outputs and its script.
class Caller : public bytecode::Resources, HugrunCall {
  public:
    explicit Caller(const std::atomic<bool>& stop);

    /// Makes the call for a single shot, or for all the active ones if they can share a row.
    void call(vm::NativeContext& group, const Callee& callee, const Word* operands, Word* results) {
        rows = 1;
        in = operands;
        out = results;
        group_ = &group;
        callee_ = &callee;
        if (callee.bound.needs == kHugrunContext || log_->is_in_use()) [[unlikely]]
            return call_one_row();
        row = 0;
        const char* const failure = callee.bound.run(callee.bound.data, this);
        if (failure != nullptr || thrown_) [[unlikely]]
            throw_failure(failure);
    }
    void call(vm::NativeContext& group, const Callee& callee, std::span<const lanes::Cell> operands,
              std::span<lanes::Cell> results);
    /// Destroys an object that the current shot has dropped.
    void drop(vm::NativeContext& group, Word handle);

    void use_log(modules::CallLog& log) override { log_ = &log; }
    void start_shot(modules::Journal& /*journal*/) override;
    void end_shot() noexcept override;
    void end_with_pending_shots(bool has_group_finished) noexcept override;

  private:
    struct Output {
        /// How many outputs its shot made before it in this call.
        std::uint32_t rank;
        std::uint32_t site;
        lanes::Lane lane;
        Word word;
    };
    /// What one shot has done in the current call.
    struct Row {
        lanes::Lane lane;
        Word position;
        Word steps = 0;
        /// Each output is two words: its site and its value.
        std::vector<Word> outputs = {};
        std::vector<Word> script = {};
        /// So many words of the script have been performed, if the lane has been isolated.
        std::optional<std::size_t> performed = {};
    };

    template <auto kMethod, class... Arguments>
    static const char* serve(HugrunCall* call, Arguments... arguments) noexcept;

    /// Returns null unless the call failed. `row` is then the one that did, or `rows` if the plugin cannot
    /// say.
    const char* invoke() {
        row = rows > 1 ? rows : 0;
        const char* const failure = callee_->bound.run(callee_->bound.data, this);
        return failure == nullptr && thrown_ ? "" : failure;
    }
    /// Returns what to throw for a call that failed. If a narrower group could succeed, this throws instead.
    std::exception_ptr failure_of(const char* message);
    [[noreturn]] void throw_failure(const char* message);
    void call_one_row();
    void replay_one_row(const modules::CallLog::Answer& answer);
    /// Gives each active lane's recorded answer to its place in `answers_`, and lists the others in
    /// `new_lanes_`.
    void replay_lanes(std::span<const lanes::Lane> active, const lanes::Cell* positions);
    void call_new_lanes(std::span<const lanes::Cell> operands, bool are_all_new);
    void record_row(std::size_t index, std::exception_ptr failure);
    Word attach(const Row& own);
    Row attached_row(lanes::Lane lane, Word position, Word number) const;
    std::size_t answer_words() const { return callee_->bound.output_words + (has_context() ? 1 : 0); }
    bool has_context() const { return callee_->bound.needs == kHugrunContext; }
    void emit_outputs();
    Row& current();
    Word current_shot() const;
    Word next_position();

    void check_stop() const;
    void draw(Word* bits);
    void make_string(HugrunText text, Word* word);
    void count_objects() const;
    void check_width() const;
    void find_object(Word handle, void** found) const { *found = objects_.find(handle); }
    void release_object(Word handle) { objects_.release(handle); }
    void find_state(const void* key, Word** word);
    void add_output(HugrunText tag, HugrunOutputKind kind, Word word);
    void add_gate(HugrunText name, const Word* qubits, std::size_t qubit_count, const double* angles,
                  std::size_t angle_count);
    void act_on_qubit(HugrunQubitAction action, Word* word);

    const std::atomic<bool>& stop_;
    vm::NativeContext* group_ = nullptr;
    const Callee* callee_ = nullptr;
    /// What a service threw. It cannot pass through the plugin, so it waits here.
    std::exception_ptr thrown_;
    modules::CallLog* log_ = nullptr;
    Objects objects_;
    /// So many objects had been kept, and so many were left, when the group started.
    std::uint64_t births_before_ = 0;
    std::size_t objects_before_ = 0;

    /// A callee with a context has these: the rows of the call, and the rows whose answers were recorded.
    std::vector<Row> rows_;
    std::vector<Row> replayed_rows_;
    /// Whether the call did what only a single shot can, such as measuring.
    bool needs_single_shots_ = false;
    std::vector<Output> outputs_;
    /// Gives the lane of each row of the call.
    std::vector<lanes::Lane> new_lanes_;
    /// A column for each word that the plugin reads, and then for each that it writes.
    std::vector<Word> columns_;
    /// While shots are pending, this has a column for each word of the answer, indexed by lane.
    std::vector<Word> answers_;
    /// Holds the plugins' word of state for each key and each shot's place in the log.
    std::map<const void*, std::vector<Word>> states_;
};

}  // namespace hugrun::plugins
