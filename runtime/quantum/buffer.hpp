#pragma once

#include <cstddef>

namespace hugrun::quantum {

/// Doubles on a cache-line boundary. Large buffers grow by remapping their pages, not by copying, so a
/// state never needs room for its old size and its new one at once.
class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer& other);
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    double* data() const { return data_; }
    std::size_t size() const { return size_; }

    /// Keeps the contents that fit; the rest is not initialised. Much spare room goes back to the system.
    void resize(std::size_t size) {
        if (size > capacity_ || (capacity_ > kKept && size <= capacity_ / 8)) reallocate(size);
        size_ = size;
    }

  private:
    static constexpr std::size_t kKept = std::size_t{1} << 22;

    void reallocate(std::size_t capacity);

    char* block_ = nullptr;
    double* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// The bytes that this process may use: the machine's memory, or its control group's limit if that is less.
std::size_t memory_limit();

}  // namespace hugrun::quantum
