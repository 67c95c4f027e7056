#include "runtime/vm/native_context.hpp"

#include "runtime/vm/results.hpp"
#include "runtime/vm/scheduler.hpp"

namespace hugrun::vm {

NativeContext::NativeContext(Group& group, Scheduler& scheduler, quantum::Processor& processor)
    : group_(group), scheduler_(scheduler), locals_(scheduler.side.locals), processor_(processor) {}

Word NativeContext::split_by_value(const Cell& cell) { return scheduler_.split_by_value(cell); }

void NativeContext::isolate(lanes::Lane lane) { scheduler_.isolate(lane); }

std::vector<Word> NativeContext::read(Word address, std::size_t count) {
    std::vector<Word> words(count);
    for (Word& word : words) word = read(address++);
    return words;
}

quantum::Modifiers& NativeContext::modifiers() { return scheduler_.side.quantum.modifiers; }

void NativeContext::output(std::uint32_t site, Datum prepared) {
    const Cell index{group_.results->prepared.size()};
    group_.results->prepared.push_back(std::move(prepared));
    output_scalar(site, index);
}

void NativeContext::output_scalar(std::uint32_t site, const Cell& value) {
    group_.results->output(group_.lanes, scheduler_.side.next_record, site, {&value, 1});
}

}  // namespace hugrun::vm
