#include "runtime/plugins/objects.hpp"

#include <algorithm>
#include <utility>

#include "extension/fail.hpp"

namespace hugrun::plugins {

std::uint64_t Objects::keep(void* object, void (*destroy)(void*)) {
    if (free_.empty()) {
        slots_.push_back({object, destroy, births_++});
        return slots_.size();
    }
    const std::uint64_t handle = free_.back();
    free_.pop_back();
    slots_[handle - 1] = {object, destroy, births_++};
    return handle;
}

void Objects::refuse_handle() { fail(Code::OpFailed, "a linear value was used twice"); }

void Objects::release(std::uint64_t handle) {
    void* const object = find(handle);
    free_.push_back(handle);
    slots_[handle - 1].object = nullptr;
    slots_[handle - 1].destroy(object);
}

void Objects::clear() noexcept {
    std::erase_if(slots_, [](const Slot& slot) { return slot.object == nullptr; });
    std::ranges::sort(slots_, std::greater(), &Slot::birth);
    for (const Slot& slot : slots_) slot.destroy(slot.object);
    slots_.clear();
    free_.clear();
}

}  // namespace hugrun::plugins
