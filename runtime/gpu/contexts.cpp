#include "runtime/gpu/contexts.hpp"

#include "extension/fail.hpp"

namespace hugrun::gpu {

Word Contexts::open() {
    while (lowest_free_ < contexts_.size() && contexts_[lowest_free_].is_open) ++lowest_free_;
    if (lowest_free_ == kMostOpen) fail(Code::DeviceFailure, "more than {} GPU contexts are open", kMostOpen);
    if (lowest_free_ == contexts_.size()) contexts_.emplace_back().sessions.resize(linked_->modules.size());
    contexts_[lowest_free_].is_open = true;
    return lowest_free_++;
}

void Contexts::fail_in(const Context& context, std::string_view cause) const {
    fail(Code::DeviceFailure, "the call of {} in the GPU module {} failed: {}",
         to_string(linked_->lookups[context.lookup]), printable(linked_->modules[context.module].name),
         cause);
}

void Contexts::call(Word context, Word module, Word lookup, std::span<const Word> arguments) {
    Context& caller = contexts_[context];
    caller.module = module;
    caller.lookup = lookup;
    const Linked::Entry& entry = linked_->modules[module];
    if (const auto* reason = std::get_if<std::string>(&entry.functions[lookup])) fail_in(caller, *reason);
    try {
        std::unique_ptr<Session>& session = caller.sessions[module];
        if (!session) session = entry.module->open();
        session->call(std::get<std::size_t>(entry.functions[lookup]), arguments);
    } catch (const Error& error) {
        fail_in(caller, error.what());
    }
}

void Contexts::wait(Word context, std::span<Word> results) {
    const Context& caller = contexts_[context];
    try {
        caller.sessions[caller.module]->wait(results);
    } catch (const Error& error) {
        fail_in(caller, error.what());
    }
}

void Contexts::dispose(Word context) noexcept {
    for (const std::unique_ptr<Session>& session : contexts_[context].sessions) {
        if (session) session->reset();
    }
    contexts_[context].is_open = false;
    lowest_free_ = std::min<std::size_t>(lowest_free_, context);
}

void Contexts::end_shot() noexcept {
    for (Word context = 0; context < contexts_.size(); ++context) {
        if (contexts_[context].is_open) dispose(context);
    }
}

}  // namespace hugrun::gpu
