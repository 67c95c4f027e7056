#include "runtime/analysis/trace/shrink.hpp"

#include "runtime/base/word.hpp"
#include "tests/support/test.hpp"

namespace hugrun::analysis {
namespace {

std::vector<FaultAtSite> faults_up_to(std::uint64_t count) {
    std::vector<FaultAtSite> faults(count);
    for (std::uint64_t site = 0; FaultAtSite & fault : faults) fault.site = site++;
    return faults;
}

TEST_CASE("shrinking leaves no fault that can be dropped, even where faults cancel") {
    for (Word seed = 0; seed < 300; ++seed) {
        const std::size_t count = 1 + seed % 13;
        const auto fails = [&](std::span<const FaultAtSite> some) {
            Word hash = seed;
            for (const FaultAtSite& fault : some) hash = mix(hash, fault.site);
            return some.size() == count || (!some.empty() && hash % 3 == 0);
        };
        const std::vector<FaultAtSite> kept = shrink(faults_up_to(count), fails);
        CHECK(fails(kept));
        for (std::ptrdiff_t dropped = 0; dropped < std::ssize(kept); ++dropped) {
            std::vector<FaultAtSite> rest = kept;
            rest.erase(rest.begin() + dropped);
            CHECK(!fails(rest));
        }
    }
}

TEST_CASE("shrinking finds a few faults among many in few trials") {
    int trials = 0;
    const auto fails = [&](std::span<const FaultAtSite> some) {
        ++trials;
        int found = 0;
        for (const FaultAtSite& fault : some) found += fault.site % 333 == 7 ? 1 : 0;
        return found == 3;
    };
    CHECK(shrink(faults_up_to(1000), fails) == std::vector<FaultAtSite>{{7}, {340}, {673}});
    CHECK(trials < 80);
}

}  // namespace
}  // namespace hugrun::analysis
