#pragma once

#include <cstddef>

#include "runtime/base/memory.hpp"

namespace hugrun::quantum {

/// A block of memory that starts on a cache line. Large buffers grow by remapping their pages, not by
/// copying, so a state never needs room for its old size and its new one at once.
class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    template <class Item>
    Item* data() const {
        return reinterpret_cast<Item*>(data_);
    }

    /// Keeps the contents that fit, and leaves new bytes uninitialised. A buffer that shrinks a lot frees
    /// memory. Throws `std::bad_alloc` if the large buffers together would pass `memory_limit`.
    void resize(std::size_t size) {
        if (size > capacity_ || (capacity_ > kKept && size <= capacity_ / 8)) reallocate(size);
        size_ = size;
    }

    /// Returns the bytes of all large buffers in the process.
    static std::size_t total();

  private:
    /// A buffer of up to this many bytes never gives memory back.
    static constexpr std::size_t kKept = std::size_t{1} << 25;

    void reallocate(std::size_t size);
    void release();

    char* block_ = nullptr;  // This is null unless the bytes are on the heap.
    char* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace hugrun::quantum
