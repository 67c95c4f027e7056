#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "hugrun/graph/diagnostic.hpp"
#include "hugrun/runtime/shot.hpp"

namespace hugrun {

namespace vm {
struct Executable;
}

enum class Device : std::uint8_t {
    /// CUDA if there is a GPU, else the host back end.
    Auto,
    Cpu,
    /// Never falls back.
    Cuda,
};

/// Where a program's GPU modules are, and what runs them. Modules are native code, so a name in a graph
/// resolves nowhere else.
struct ModuleOptions {
    /// The file to use for a module's name.
    std::map<std::string, std::string> files;
    /// Where to look for the others; usually first the program's own folder.
    std::vector<std::string> folders;
    Device device = Device::Auto;
};

struct CompileOptions {
    /// The function to run. If empty, the graph's entry point or, if none is marked, `main`.
    std::string entry;
    ModuleOptions modules;
    /// The results are the same either way, seed for seed.
    bool optimise = true;
};

struct RunOptions {
    std::uint64_t shots = 1;
    /// A shot depends only on the program, the seed and its index. With no seed, one is drawn.
    std::optional<std::uint64_t> seed;
    /// The first shot's index.
    std::uint64_t shot_offset = 0;
    /// 0 for one per processor.
    unsigned threads = 0;
    /// JSON texts, by the name that `tket.argument.read_arg` gives. An entry point's own inputs are named
    /// `0`, `1` and so on.
    std::map<std::string, std::string> arguments;
    /// Set this, from any thread or a signal handler, and the run soon delivers the shots that it has
    /// finished in order, and returns. A run that ends early for any other reason sets it too.
    std::atomic<bool>* stop = nullptr;
    /// Called like `deliver`, every few milliseconds or after each slow shot: a good time to flush.
    std::function<void()> after_batch;
};

/// A graph that is ready to run. It is immutable, needs the graph no longer, and may run on several threads
/// at once.
class Program {
  public:
    /// Validates and lowers the graph, and loads the modules that it calls. Throws `Rejected` for a graph
    /// that is invalid or has ops that cannot run, and `Error` for other faults.
    explicit Program(const Graph& graph, const CompileOptions& options = {});

    /// Calls `deliver` with each shot, in order and one at a time, though not always on the calling thread.
    /// A panic makes its shot the last. An exception from `deliver` stops the run and is rethrown.
    void run(const RunOptions& options, const std::function<void(const Shot&)>& deliver) const;
    std::vector<Shot> run(const RunOptions& options = {}) const;

    /// Choices that the user should hear of, such as running GPU modules on the host.
    std::span<const std::string> notes() const;
    /// The bytecode, for people. Its form may change.
    std::string disassemble() const;

  private:
    std::shared_ptr<const vm::Executable> executable_;
};

}  // namespace hugrun
