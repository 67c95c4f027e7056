// Loads and validates one envelope from memory, and prints what that took as JSON.

#include <fmt/core.h>

#include <chrono>
#include <ctime>
#include <fstream>

#include "extension/files.hpp"
#include "hugrun/graph/package.hpp"
#include "hugrun/graph/validate.hpp"

namespace {

std::size_t peak_kib() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    std::size_t kib = 0;
    status >> kib;
    return kib;
}

/// Returns the number of nodes. Freeing the graph is part of the work, as it is for the peer.
std::size_t load_and_validate(std::string_view envelope) {
    const hugrun::Package package = hugrun::read_package(envelope);
    std::vector<hugrun::Diagnostic> diagnostics = validate(package, hugrun::Severity::Warning);
    if (!diagnostics.empty()) throw hugrun::Rejected(std::move(diagnostics));
    return package.modules.at(0).node_count();
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw std::invalid_argument("usage: bench_t2_load FILE");
    const std::string envelope = hugrun::read_file(argv[1], hugrun::Limits().bytes);
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    const std::size_t nodes = load_and_validate(envelope);
    const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    fmt::print(R"({{"nodes": {}, "seconds": {}, "cpu_seconds": {}, "peak_kib": {}}})", nodes, wall.count(),
               cpu, peak_kib());
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
