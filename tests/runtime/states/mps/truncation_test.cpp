#include "runtime/states/mps/truncation.hpp"

#include "runtime/base/stopped.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

TEST_CASE("a long factorisation gives its result, unless the run is stopped while it goes on") {
    constexpr std::size_t kSize = 700;
    algebra::Matrix centre(kSize, kSize);
    for (std::size_t i = 0; i < 5; ++i) centre(3 * i, 7 * i) = 1;
    StopFlag stop = false;
    quantum::mps::Truncation truncation{.max_bond = 8, .stop = &stop};
    CHECK(truncation.cut(centre).basis.columns() == 5);

    // This method does not look at the flag before it starts.
    stop = true;
    CHECK_THROWS_AS(truncation.truncated({algebra::Matrix::identity(kSize), centre}), Stopped);
}

}  // namespace
}  // namespace hugrun::test
