#include "runtime/quantum/buffer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>

namespace hugrun::quantum {

Buffer::Buffer(const Buffer& other) {
    resize(other.size_);
    std::copy_n(other.data_, size_, data_);
}

Buffer::~Buffer() { std::free(block_); }

void Buffer::reallocate(std::size_t capacity) {
    constexpr std::size_t kLine = 64;
    const std::size_t old_offset = reinterpret_cast<char*>(data_) - block_;
    char* const block = static_cast<char*>(std::realloc(block_, capacity * sizeof(double) + kLine));
    if (block == nullptr) throw std::bad_alloc();
    const std::size_t offset = -reinterpret_cast<std::uintptr_t>(block) % kLine;
    if (offset != old_offset) {
        std::memmove(block + offset, block + old_offset, std::min(size_, capacity) * sizeof(double));
    }
    block_ = block;
    data_ = reinterpret_cast<double*>(block + offset);
    capacity_ = capacity;
}

std::size_t memory_limit() {
    static const std::size_t limit = [] {
        const std::size_t physical =
            static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
        std::size_t allowed = 0;
        return std::ifstream("/sys/fs/cgroup/memory.max") >> allowed ? std::min(allowed, physical) : physical;
    }();
    return limit;
}

}  // namespace hugrun::quantum
