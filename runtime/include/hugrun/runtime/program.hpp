// runtime/include: the public interface of the library hugrun::runtime, which runtime/program implements.
// Start with `Program` below, which compiles a graph and runs its shots. shot.hpp and batch.hpp have the two
// forms of results, simulation.hpp and modules.hpp the rest of the options, and analysis.hpp, survey.hpp and
// description.hpp what can be learnt of a program besides its shots. These headers include no internal one.

#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "hugrun/graph/diagnostic.hpp"
#include "hugrun/runtime/batch.hpp"
#include "hugrun/runtime/decoding.hpp"
#include "hugrun/runtime/modules.hpp"

namespace hugrun {

namespace bytecode {
struct Executable;
}
namespace vm {
class Interpreter;
class Observer;
}  // namespace vm

struct CompileOptions {
    /// The function to run. If empty, the graph's entry point or, if none is marked, `main`.
    std::string entry;
    ModuleOptions modules;
    /// Whether to optimise the bytecode. A seed gives the same results either way.
    bool optimise = true;
};

/// The values of an argument that differs by shot: those of the run's first shot, then those of its second,
/// and so on. A shot has one value, or one for each element of an array.
using ShotArgument = std::variant<std::vector<bool>, std::vector<std::int64_t>, std::vector<std::uint64_t>,
                                  std::vector<double>>;

/// Asks for the expectation value of a sum of Paulis in place of the state outputs that have a tag.
struct Expectation {
    std::string tag;
    /// Such as `0.5*Z0*Z1 - 2*X3`, with indices into the qubits that the output lists.
    std::string sum;
};

struct RunOptions {
    std::uint64_t shots = 1;
    /// A shot depends only on the program, the simulation options, the seed and its index. With no seed, one
    /// is drawn.
    std::optional<std::uint64_t> seed;
    /// The first shot's index.
    std::uint64_t shot_offset = 0;
    /// How many threads run shots, or 0 for one per processor.
    unsigned threads = 0;
    /// JSON texts, by the name that `tket.argument.read_arg` gives. An entry point's own inputs are named
    /// `0`, `1` and so on.
    std::map<std::string, std::string> arguments;
    /// Set this, from any thread or a signal handler, and the run soon delivers the shots that it has
    /// finished in order, and returns. A run that ends early for any other reason sets it too.
    std::atomic<bool>* stop = nullptr;
    /// This is called as `deliver` is, every few milliseconds or after each slow shot. It may flush output.
    std::function<void()> after_batch;
    SimulationOptions simulation;
    /// If there are any, only the outputs with these tags are kept.
    std::vector<std::string> tags;
    /// How many shots run together, up to 32,768. With 0, the run finds the fastest number as it goes.
    /// Results are the same for all.
    std::uint32_t group_size = 0;
    /// The indices of the shots whose calls of decoders go into the summary.
    std::vector<std::uint64_t> logged_shots;
    /// This is for the use of hugrun itself. Each thread of the run calls it to make its interpreter's
    /// observer.
    std::function<std::shared_ptr<vm::Observer>(vm::Interpreter&)> make_observer;
    /// The arguments that differ by shot, named as in `arguments`.
    std::map<std::string, ShotArgument> shot_arguments;
    /// Each gives an output of a float. A tag may have several, which are output in order.
    std::vector<Expectation> expectations;
};

/// What happened to groups of shots at one place in the program.
struct Divergence {
    /// The place and the calls that were inlined to reach it, the innermost first.
    std::vector<StackFrame> place;
    /// How often shots took different branches here. They share a quantum state while they do only Paulis.
    std::uint64_t parted = 0;
    /// How often the shots of one such branch came to need a quantum state of their own.
    std::uint64_t split = 0;
    /// How often sides with states of their own became one again here, and how often they met but could not.
    std::uint64_t merged = 0;
    std::uint64_t kept_apart = 0;
};

struct RunSummary {
    /// The most general simulator that any shot needed, and never `Auto`. Absent if no shot had a qubit.
    std::optional<Simulator> simulator;
    /// The most shots that ran together.
    std::uint32_t largest_group = 0;
    /// The places where shots diverged, in the order of the code.
    std::vector<Divergence> divergences;
    /// The counts of each decoder that was called, in order of id.
    std::vector<DecoderCounts> decoders;
    /// The calls of decoders that the `logged_shots` made, in order of shot.
    std::vector<DecoderCall> decoder_log;
    /// Why work that `Device::Auto` would have given to a GPU stayed on the host. Only the first run of a
    /// program that meets a reason gives it.
    std::vector<std::string> notes;
    /// If matrix product states were truncated, the estimate of the fidelity that the worst shot kept.
    std::optional<double> fidelity;
    /// Under a model of the hardware, how long the shots would take there.
    ShotDurations durations;
};

/// Returns a table for people, with the function and the source line or node of each place.
std::string describe_divergence(const RunSummary& summary);

/// A graph that is ready to run. It is immutable, needs the graph no longer, and may run on several threads
/// at once.
class Program {
  public:
    /// Validates and lowers the graph, and loads the modules that it calls. Throws `Rejected` for a graph
    /// that is invalid or has ops that cannot run, and `Error` for other faults.
    explicit Program(const Graph& graph, const CompileOptions& options = {});

    /// Calls `deliver` with each shot, in order and one at a time, though not always on the calling thread.
    /// A panic makes its shot the last. An exception from `deliver` stops the run and is rethrown.
    RunSummary run(const RunOptions& options, const std::function<void(const Shot&)>& deliver) const;
    /// Runs as `run` does, but delivers many shots at a time and makes no object for each.
    RunSummary run_batches(const RunOptions& options, const std::function<void(const Batch&)>& deliver) const;
    std::vector<Shot> run(const RunOptions& options = {}) const;

    /// Returns choices that the user should hear of, such as running GPU modules on the host.
    std::span<const std::string> notes() const;
    /// Returns a listing of the bytecode for people. Its form may change.
    std::string disassemble() const;
    /// This is for the use of hugrun itself.
    const bytecode::Executable& executable() const { return *executable_; }

  private:
    std::shared_ptr<detail::Fallbacks> fallbacks_;
    std::shared_ptr<const bytecode::Executable> executable_;
};

}  // namespace hugrun
