#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

int main(int argc, char** argv) {
    // Property-based tests are seeded, unless the caller asks for other cases.
    setenv("RC_PARAMS", "seed=1 max_success=200", 0);
    return Catch::Session().run(argc, argv);
}
