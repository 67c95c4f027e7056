#include "hugrun/graph/detail/table.hpp"

#include <sys/mman.h>

#include <new>

namespace hugrun::detail {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kLarge = kHugePage / 4;

}  // namespace

void* allocate_table(std::size_t bytes) {
    if (bytes < kLarge) return ::operator new(bytes);
    const std::size_t whole_pages = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    void* const memory = ::operator new(whole_pages, std::align_val_t(kHugePage));
#ifdef MADV_HUGEPAGE
    madvise(memory, whole_pages, MADV_HUGEPAGE);  // Only advice: a refusal costs nothing but time.
#endif
    return memory;
}

void free_table(void* memory, std::size_t bytes) noexcept {
    if (bytes < kLarge) {
        ::operator delete(memory);
    } else {
        ::operator delete(memory, std::align_val_t(kHugePage));
    }
}

}  // namespace hugrun::detail
