#include "runtime/vm/group.hpp"

#include "runtime/bytecode/panic.hpp"

namespace hugrun::vm {

Group::Group(const Environment& environment, lanes::Pool& pool)
    : environment(environment),
      lanes(pool),
      calls(lanes),
      heap(environment.executable.array_sizes, lanes),
      store(lanes) {
    for (const auto& make : environment.executable.resources)
        resources.push_back(make(environment.interrupt));
    for (const auto& each : resources) each->use_log(calls);
}

void Group::clear() {
    heap.clear();
    store.clear();
    strings_.resize(pending_strings_);
    tables.clear();
    charged_bytes = 0;
    current_lane.reset();
}

void Group::end_resources(bool has_finished) {
    calls.end(has_finished);
    if (!calls.has_pending()) {
        pending_strings_ = 0;
        for (const auto& each : resources) each->end_shot();
        return;
    }
    if (!has_finished) pending_strings_ = strings_.size();
    for (const auto& each : resources) each->end_with_pending_shots(has_finished);
}

void Group::charge(std::size_t bytes) {
    // The runner narrows a wide group long before this, when it is not in the middle of a plugin's call.
    if ((charged_bytes += bytes) <= std::size_t{1} << 31) return;
    if (lanes.size() > 1) throw lanes::TooWide();
    throw bytecode::Panic{bytecode::kRuntimePanic, "the shot's strings need more than 2 GiB"};
}

const std::string& Group::string(Word number) const {
    const std::vector<std::string>& fixed = environment.executable.strings;
    return number < fixed.size() ? fixed[number] : strings_[number - fixed.size()];
}

Word Group::add_string(std::string text) {
    charge(32 + text.size());
    strings_.push_back(std::move(text));
    return environment.executable.strings.size() + strings_.size() - 1;
}

}  // namespace hugrun::vm
