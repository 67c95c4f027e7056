#include "runtime/analysis/trace/shrink.hpp"

namespace hugrun::analysis {

std::vector<FaultAtSite> shrink(std::vector<FaultAtSite> faults,
                                const std::function<bool(std::span<const FaultAtSite>)>& fails) {
    for (std::size_t length = (faults.size() + 1) / 2; !faults.empty(); length = (length + 1) / 2) {
        const std::size_t size_before = faults.size();
        for (std::size_t first = 0; first < faults.size();) {
            std::vector<FaultAtSite> rest = faults;
            const auto begin = rest.begin() + static_cast<std::ptrdiff_t>(first);
            rest.erase(begin, begin + static_cast<std::ptrdiff_t>(std::min(length, rest.size() - first)));
            if (fails(rest)) {
                faults = std::move(rest);
            } else {
                first += length;
            }
        }
        // Dropping a fault may let an earlier one go too, so single faults are tried until none can.
        if (length == 1 && faults.size() == size_before) break;
    }
    return faults;
}

}  // namespace hugrun::analysis
