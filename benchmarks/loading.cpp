// Loads and validates one envelope from memory, and prints the seconds taken and the peak KiB of memory.

#include <fmt/core.h>

#include <chrono>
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

/// Freeing the graph is part of the work, as it is for the peer.
void load_and_validate(std::string_view envelope) {
    const hugrun::Package package = hugrun::read_package(envelope);
    std::vector<hugrun::Diagnostic> diagnostics = validate(package, hugrun::Severity::Warning);
    if (!diagnostics.empty()) throw hugrun::Rejected(std::move(diagnostics));
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw std::invalid_argument("usage: bench_loading FILE");
    const std::string envelope = hugrun::read_file(argv[1], hugrun::Limits().bytes);
    const auto start = std::chrono::steady_clock::now();
    load_and_validate(envelope);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    fmt::print("{} {}\n", took.count(), peak_kib());
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
