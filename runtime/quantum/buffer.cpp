#include "runtime/quantum/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>

namespace hugrun::quantum {
namespace {

constexpr std::size_t kCounted = std::size_t{1} << 14;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::atomic<std::size_t> total_bytes = 0;

}  // namespace

std::size_t Buffer::total() { return total_bytes; }

Buffer::~Buffer() {
    if (capacity_ >= kCounted) total_bytes -= capacity_;
    std::free(block_);
}

void Buffer::reallocate(std::size_t capacity) {
    constexpr std::size_t kLine = 64;
    capacity = std::max(capacity, kLine);
    const std::size_t old_offset = data_ - block_;
    char* const block = static_cast<char*>(std::realloc(block_, capacity + kLine));
    if (block == nullptr) throw std::bad_alloc();
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    if (capacity >= kHugePage) {
        // Advice for a part of the mapping would split it, and then it could not be remapped.
        const std::size_t before = address % sysconf(_SC_PAGESIZE);
        madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    const std::size_t offset = -address % kLine;
    if (offset != old_offset) std::memmove(block + offset, block + old_offset, std::min(size_, capacity));
    if (capacity_ >= kCounted) total_bytes -= capacity_;
    if (capacity >= kCounted) total_bytes += capacity;
    block_ = block;
    data_ = block + offset;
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
