#pragma once

#include "runtime/modules/call_log.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::modules {

/// Stands between a group and the session of a module with side effects. What the log has an answer to does
/// not reach the session, and all else is recorded. The session knows each shot by its place in the log.
class RecordedCalls {
  public:
    explicit RecordedCalls(CallLog& log) : log_(log) {}

    bool is_needed() const { return log_.is_in_use(); }

    /// These do what the session's methods of the same names do.
    void call(Session& session, std::size_t function, Lanes lanes, std::span<const Word> arguments);
    void wait(Session& session, Lanes lanes, std::span<Word> results);
    /// Returns the places of those lanes that have not been reset here before, and records that they are now.
    Lanes places_to_reset(Lanes lanes);

  private:
    /// Gives the recorded answers, and lists the other lanes in `rows_` and `places_`.
    void replay(Lanes lanes, std::span<Word> results);

    CallLog& log_;
    std::vector<std::size_t> rows_;
    std::vector<Lane> places_;
    std::vector<Word> words_;
};

}  // namespace hugrun::modules
