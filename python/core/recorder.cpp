// The two callbacks of a simulation. They run on the run's threads, and never need Python.

#include <nanobind/stl/string.h>

#include <atomic>
#include <bit>
#include <fstream>
#include <map>
#include <mutex>
#include <system_error>

#include "extension/fail.hpp"
#include "hugrun/runtime/simulation.hpp"
#include "python/core/bindings.hpp"

namespace hugrun::python {
namespace {

template <class Item>
void write(std::ostream& file, std::span<const Item> items) {
    file.write(reinterpret_cast<const char*>(items.data()), static_cast<std::streamsize>(items.size_bytes()));
}

/// Writes a new file as Selene's simulators do: their name, the qubits, and what `write_state` adds. Returns
/// its path.
Datum write_state_file(const std::string& stem, std::string_view simulator, std::uint64_t all_qubits,
                       std::span<const std::uint64_t> qubits,
                       const std::function<void(std::ostream&)>& write_state) {
    static std::atomic<std::uint64_t> count = 0;
    const std::string path = fmt::format("{}-{}.state", stem, count++);
    const std::uint64_t counts[] = {all_qubits, qubits.size()};
    std::ofstream file(path, std::ios::binary);
    file << simulator;
    write<std::uint64_t>(file, counts);
    write(file, qubits);
    write_state(file);
    file.close();
    if (!file) {
        fail(Code::UnwritableFile, "cannot write a state to {}: {}", printable(path),
             std::generic_category().message(errno));
    }
    return Datum{path};
}

/// Makes each state output the name of a new file, which starts with `stem`. It has the format of Selene's
/// Stim on the stabilizer simulator, and that of its Quest on any other.
void write_states(SimulationOptions& simulation, const std::string& stem) {
    simulation.output_state = [stem](std::span<const std::uint64_t> qubits,
                                     std::span<const std::complex<double>> amplitudes) {
        return write_state_file(stem, "selene-quest", std::countr_zero(amplitudes.size()), qubits,
                                [&](std::ostream& file) { write(file, amplitudes); });
    };
    simulation.output_stabilizers = [stem](std::span<const std::uint64_t> qubits,
                                           std::span<const std::string> generators) {
        return write_state_file(stem, "selene-stim", generators.size(), qubits, [&](std::ostream& file) {
            for (const std::string& generator : generators) file << generator << '\n';
        });
    };
}

/// The native operations of each shot, until they are taken.
class Trace {
  public:
    explicit Trace(SimulationOptions& simulation) {
        simulation.trace = [log = log_](std::uint64_t shot, const NativeOp& op) {
            const std::lock_guard lock(log->mutex);
            log->shots[shot].push_back(op);
        };
    }

    /// Returns each operation as its name, qubits, angles and outcome.
    nb::list take(std::uint64_t shot) {
        std::unique_lock lock(log_->mutex);
        const auto taken = log_->shots.extract(shot);
        lock.unlock();
        nb::list ops;
        if (!taken) return ops;
        for (const NativeOp& op : taken.mapped()) {
            const Shape& shape = kShapes[static_cast<std::size_t>(op.kind)];
            nb::list qubits;
            nb::list angles;
            for (const std::uint64_t qubit : std::span(op.qubits).first(shape.qubits)) qubits.append(qubit);
            if (shape.angles > 0) angles.append(op.theta);
            if (shape.angles > 1) angles.append(op.phi);
            ops.append(nb::make_tuple(shape.name, qubits, angles, op.outcome));
        }
        return ops;
    }

  private:
    struct Shape {
        const char* name;
        std::size_t qubits;
        std::size_t angles;
    };

    /// These are in the order of `NativeOp::Kind`.
    static constexpr Shape kShapes[] = {{"QAlloc", 1, 0},  {"QFree", 1, 0},         {"Reset", 1, 0},
                                        {"Measure", 1, 0}, {"MeasureLeaked", 1, 0}, {"Rxy", 1, 2},
                                        {"Rz", 1, 1},      {"Rzz", 2, 1},           {"Rpp", 2, 2}};

    struct Log {
        std::mutex mutex;
        std::map<std::uint64_t, std::vector<NativeOp>> shots;
    };

    std::shared_ptr<Log> log_ = std::make_shared<Log>();
};

}  // namespace

void bind_recorder(nb::module_& module) {
    module.def("write_states", write_states);
    nb::class_<Trace>(module, "Trace").def(nb::init<SimulationOptions&>()).def("take", &Trace::take);
}

}  // namespace hugrun::python
