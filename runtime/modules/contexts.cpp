#include "runtime/modules/contexts.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::modules {

bool Contexts::has_side_effects(const Linked& linked) {
    return std::ranges::any_of(linked.modules, [](const Linked::Entry& entry) {
        return entry.module && entry.module->has_side_effects();
    });
}

void Contexts::use_log(CallLog& log) {
    if (has_side_effects(*linked_)) recorded_.emplace(log);
}

void Contexts::fail_in(Callee callee, Lanes lanes, std::string_view cause) const {
    // Narrower groups find the shot that is at fault, unless the run has been stopped.
    const std::string doubt =
        lanes.size() > 1 && stop_ ? fmt::format(", for any of {} shots of a group", lanes.size()) : "";
    fail(Code::DeviceFailure, "the call of {} in the {} {} failed{}: {}",
         to_string(linked_->lookups[callee.lookup]), module_noun(linked_->dialect),
         printable(linked_->modules[callee.module].name), doubt, cause);
}

void Contexts::call(Word context, Word module, Word lookup, Lanes lanes, std::span<const Word> arguments) {
    if (lanes.empty()) return;
    while (context >= contexts_.size()) contexts_.emplace_back().sessions.resize(linked_->modules.size());
    Context& caller = contexts_[context];
    caller.is_used = true;
    const Callee callee{static_cast<std::uint32_t>(module), static_cast<std::uint32_t>(lookup)};
    for (const Lane lane : lanes) {
        if (lane >= caller.callees.size()) caller.callees.resize(lane + 1);
        caller.callees[lane] = callee;
    }
    const Linked::Entry& entry = linked_->modules[module];
    if (const auto* reason = std::get_if<std::string>(&entry.functions[lookup]))
        fail_in(callee, lanes, *reason);
    try {
        std::unique_ptr<Session>& session = caller.sessions[module];
        if (!session) session = entry.module->open(stop_);
        session->keep_journal(journal_);
        const std::size_t function = std::get<std::size_t>(entry.functions[lookup]);
        is_recorded(module) ? recorded_->call(*session, function, lanes, arguments)
                            : session->call(function, lanes, arguments);
    } catch (const Error& error) {
        fail_in(callee, lanes, error.what());
    }
}

void Contexts::wait(Word context, Lanes lanes, std::span<Word> results) {
    if (lanes.empty()) return;
    const Context& caller = contexts_[context];
    const std::size_t width = results.size() / lanes.size();
    for (std::size_t first = 0, end = 0; first < lanes.size(); first = end) {
        const Callee callee = caller.callees[lanes[first]];
        while (end < lanes.size() && caller.callees[lanes[end]].module == callee.module &&
               caller.callees[lanes[end]].lookup == callee.lookup) {
            ++end;
        }
        Session& session = *caller.sessions[callee.module];
        const Lanes some = lanes.subspan(first, end - first);
        const std::span theirs = results.subspan(first * width, some.size() * width);
        try {
            is_recorded(callee.module) ? recorded_->wait(session, some, theirs) : session.wait(some, theirs);
        } catch (const Error& error) {
            fail_in(callee, lanes, error.what());
        }
    }
}

void Contexts::dispose(Word context, Lanes lanes) {
    if (lanes.empty()) return;
    const Lanes places = recorded_ && recorded_->is_needed() ? recorded_->places_to_reset(lanes) : Lanes();
    if (context >= contexts_.size()) return;
    for (std::size_t module = 0; module < linked_->modules.size(); ++module) {
        const std::unique_ptr<Session>& session = contexts_[context].sessions[module];
        if (!session) continue;
        if (const Lanes due = is_recorded(module) ? places : lanes; !due.empty()) session->reset(due);
    }
}

void Contexts::end_with_pending_shots(bool /*has_group_finished*/) noexcept {
    for (Context& context : contexts_) {
        for (std::size_t module = 0; context.is_used && module < context.sessions.size(); ++module) {
            if (context.sessions[module] && !is_recorded(module)) context.sessions[module]->reset_all();
        }
    }
}

void Contexts::end_shot() noexcept {
    for (Context& context : contexts_) {
        if (!std::exchange(context.is_used, false)) continue;
        for (const std::unique_ptr<Session>& session : context.sessions) {
            if (session) session->reset_all();
        }
    }
}

}  // namespace hugrun::modules
