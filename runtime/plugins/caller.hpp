#pragma once

#include <map>

#include "extension/plugin/table.hpp"
#include "runtime/plugins/objects.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::plugins {

using vm::Word;

/// An implementation, bound to one signature.
struct Callee {
    Callee() = default;
    Callee(const Callee&) = delete;
    Callee& operator=(const Callee&) = delete;
    ~Callee() {
        if (bound.destroy != nullptr) bound.destroy(bound.data);
    }

    /// "the op example.add"
    std::string description;
    HugrunBound bound = {};
    std::vector<HugrunPassing> passing;
    /// Whether it has two more results, for `Caller::apply_gates`.
    bool defers_gates = false;
    /// By tag and by `HugrunOutputKind`: the output site.
    std::map<std::string, std::array<std::uint32_t, 4>, std::less<>> sites;
};

/// Calls plugins for the groups of one thread, and serves what they ask for.
///
/// The operands of a call are its flat inputs and, if it has a context, its position. A gate may part the
/// shots of a group and make some run its instruction again, which a plugin must not see. So in a wide group
/// each shot's gates are only noted as a *script*, for the next instruction to apply.
class Caller : public vm::Resources, HugrunCall {
  public:
    explicit Caller(const std::atomic<bool>& stop);

    /// For a single shot, or for all active ones if they can share a row.
    void call(vm::Group& group, const Callee& callee, const Word* operands, Word* results) {
        rows = 1;
        in = operands;
        out = results;
        callee.bound.needs == kHugrunContext ? invoke_with_context(group, callee) : invoke(group, callee);
    }
    void call(vm::Group& group, const Callee& callee, std::span<const vm::Cell> operands,
              std::span<vm::Cell> results);
    static void apply_gates(vm::Group& group, const Word* script_and_position, Word* /*none*/);

    void end_shot() noexcept override;

    Objects objects;

  private:
    struct Output {
        /// Among those of its row.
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
        std::uint32_t outputs = 0;
        std::vector<Word> script = {};
    };

    template <auto kMethod, class... Arguments>
    static const char* serve(HugrunCall* call, Arguments... arguments) noexcept;

    void invoke(vm::Group& group, const Callee& callee) {
        group_ = &group;
        callee_ = &callee;
        row = 0;
        const char* const failure = callee.bound.run(callee.bound.data, this);
        if (failure != nullptr || thrown_) [[unlikely]]
            fail_with(failure);
    }
    /// For one row.
    void invoke_with_context(vm::Group& group, const Callee& callee);
    [[noreturn]] void fail_with(const char* message);
    void emit_outputs();
    Row& current();
    Word current_shot() const;
    Word next_position();

    void check_stop() const;
    void draw(Word* bits);
    void make_string(HugrunText text, Word* word);
    void count_objects() const;
    void find_object(Word handle, void** found) const { *found = objects.find(handle); }
    void release_object(Word handle) { objects.release(handle); }
    void find_state(const void* key, Word** word);
    void add_output(HugrunText tag, HugrunOutputKind kind, Word word);
    void add_gate(HugrunText name, const Word* qubits, std::size_t qubit_count, const double* angles,
                  std::size_t angle_count);
    void act_on_qubit(HugrunQubitAction action, Word* word);

    const std::atomic<bool>& stop_;
    vm::Group* group_ = nullptr;
    const Callee* callee_ = nullptr;
    /// What a service threw. It cannot pass through the plugin, so it waits here.
    std::exception_ptr thrown_;
    /// Only for a callee with a context.
    std::vector<Row> rows_;
    std::vector<Output> outputs_;
    std::vector<lanes::Lane> active_;
    std::vector<Word> columns_;
    /// By key and lane.
    std::map<const void*, std::vector<Word>> states_;
};

}  // namespace hugrun::plugins
