#include "runtime/states/vector/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>

namespace hugrun::quantum {
namespace {

/// Smaller buffers are left out of the total, to spare them an atomic operation.
constexpr std::size_t kCounted = std::size_t{1} << 14;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
/// Buffers from this size on are mapped, because the heap would keep what they leave behind as they grow.
constexpr std::size_t kLeastMapped = 2 * kHugePage;
constexpr std::size_t kLine = 64;

std::atomic<std::size_t> total_bytes = 0;

std::size_t counted(std::size_t capacity) { return capacity >= kCounted ? capacity : 0; }

char* aligned(char* address, std::size_t boundary) {
    return address + -reinterpret_cast<std::uintptr_t>(address) % boundary;
}

/// Maps memory that starts on a huge page's boundary, so that remapping can move huge pages whole.
char* map(std::size_t size) {
    void* const region = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc();
    char* const start = aligned(static_cast<char*>(region), kHugePage);
    const std::size_t before = start - static_cast<char*>(region);
    if (before > 0) munmap(region, before);
    munmap(start + size, kHugePage - before);
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

}  // namespace

std::size_t Buffer::total() { return total_bytes; }

Buffer::~Buffer() {
    if (capacity_ >= kCounted) total_bytes -= capacity_;
    release();
}

void Buffer::release() {
    if (capacity_ >= kLeastMapped) munmap(data_, capacity_);
    ::operator delete(block_);
}

void Buffer::reallocate(std::size_t size) {
    const bool is_mapped = size >= kLeastMapped;
    const std::size_t capacity = is_mapped ? size + -size % kHugePage : std::max(size, 4 * kLine);
    if (is_mapped && capacity > capacity_ && total_bytes + (capacity - capacity_) > memory_limit())
        throw std::bad_alloc();
    char* const block = is_mapped ? nullptr : static_cast<char*>(::operator new(capacity + kLine));
    char* const data = is_mapped ? map(capacity) : aligned(block, kLine);
    if (!is_mapped || capacity_ < kLeastMapped) {
        std::copy_n(data_, std::min(size_, size), data);
        release();
    } else if (mremap(data_, capacity_, capacity, MREMAP_MAYMOVE | MREMAP_FIXED, data) == MAP_FAILED) {
        munmap(data, capacity);
        throw std::bad_alloc();
    }
    if (capacity >= kCounted || capacity_ >= kCounted) total_bytes += counted(capacity) - counted(capacity_);
    block_ = block;
    data_ = data;
    capacity_ = capacity;
}

}  // namespace hugrun::quantum
