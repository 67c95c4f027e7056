#pragma once

#include <cstdint>
#include <vector>

namespace hugrun::plugins {

/// The objects that plugins have made for the shots of one group, by handle. No handle is 0.
class Objects {
  public:
    Objects() = default;
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;
    ~Objects() { clear(); }

    std::uint64_t keep(void* object, void (*destroy)(void*));
    /// These two throw `Error` for a handle that is not in use.
    void* find(std::uint64_t handle) const {
        if (handle - 1 >= slots_.size() || slots_[handle - 1].object == nullptr) refuse_handle();
        return slots_[handle - 1].object;
    }
    void release(std::uint64_t handle);
    /// Destroys those that are left, the newest first.
    void clear() noexcept;
    /// Destroys those that were kept since `births()` had this value, the newest first.
    void clear_after(std::uint64_t births) noexcept;
    std::uint64_t births() const { return births_; }
    std::size_t size() const { return slots_.size() - free_.size(); }

  private:
    struct Slot {
        void* object;
        void (*destroy)(void*);
        std::uint64_t birth;
    };

    [[noreturn]] static void refuse_handle();

    std::vector<Slot> slots_;
    std::vector<std::uint64_t> free_;
    std::uint64_t births_ = 0;
};

}  // namespace hugrun::plugins
