// bench_first_result FILE: the seconds from an envelope's bytes to its first shot. A process measures once,
// so that what is parsed on first use counts.

#include <fmt/core.h>

#include <chrono>

#include "extension/files.hpp"
#include "hugrun/graph/package.hpp"
#include "hugrun/runtime/program.hpp"

int main(int argc, char** argv) {
    using namespace hugrun;
    if (argc != 2) return 2;
    const std::string bytes = read_file(argv[1]);
    const auto start = std::chrono::steady_clock::now();
    const Shot shot =
        Program(read_package(bytes, {.skip_built_in_definitions = true}).modules.at(0)).run().at(0);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    fmt::print("{} {}\n", took.count(), to_json(shot));
}
