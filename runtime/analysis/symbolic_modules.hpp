#pragma once

#include "runtime/analysis/symbolic_decoder.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun::analysis {

/// Answers the module calls of a trace whose arguments are symbols.
///
/// A module's answer may depend on all earlier calls on its context. So the calls are kept, and when an
/// answer is read, each sequence of plain calls that they stand for is made on a new context. If there are
/// too many sequences, the answer is unknown. The built-in decoders need none of this.
class SymbolicModules {
  public:
    /// All three must outlive this.
    SymbolicModules(Symbols& symbols, Words& words, const StopFlag& stop);

    /// Returns how many of a call's first arguments must be plain words.
    std::size_t plain_arguments(const ModuleCall& call) const;
    void call(const ModuleCall& call, std::vector<Word> arguments, Callers callers);
    std::vector<Word> read(Context context, std::size_t count, Callers callers);
    void dispose(Context context, Callers callers);

  private:
    /// A call or, if it has none, the end of the context.
    struct Event {
        Bit guard;
        std::optional<ModuleCall> call;
        std::vector<Word> arguments;
        /// How many words are read of it, once that is known.
        std::optional<std::size_t> results;
    };

    struct State {
        std::vector<Event> events;
        bool has_too_many_cases = false;
        std::map<Word, SymbolicDecoder> decoders;
        /// The shots whose latest call went to a built-in decoder, and its answer.
        Bit asked_decoder = kFalse;
        Words::Digits answer = {};
    };

    std::span<const decoders::ConfiguredDecoder> decoders_for(const ModuleCall& call) const;
    void call_decoder(State& state, const ModuleCall& call, std::span<const Word> arguments, Callers callers);
    std::optional<std::vector<Word>> replay(modules::Dialect dialect, std::span<const Event> events,
                                            std::size_t count, Bit guard);

    Symbols& symbols_;
    Bits& bits_;
    Words& words_;
    const StopFlag& stop_;
    std::map<modules::Dialect, std::shared_ptr<const modules::Linked>> linked_;
    std::map<Context, State> states_;
    std::uint64_t calls_made_ = 0;
};

}  // namespace hugrun::analysis
