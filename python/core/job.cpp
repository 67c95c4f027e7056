#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <future>
#include <thread>

#include "hugrun/runtime/program.hpp"
#include "python/core/bindings.hpp"
#include "python/core/shots.hpp"
#include "runtime/program/options.hpp"

namespace hugrun::python {
namespace {

/// A run on a thread of its own, which leaves Python's thread free for signals, timeouts and progress.
/// OpenMP's workers end with that thread, so the process can still fork.
class Job {
  public:
    Job(const Program& program, const RunOptions& options, Shots::Tags tags)
        : state_(std::make_shared<State>(std::move(tags))), done_(state_->done.get_future()) {
        thread_ = std::thread([state = state_, program, options] { state->run(program, options); });
    }

    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    /// A GPU function may never return, so this does not wait.
    ~Job() {
        stop();
        if (thread_.joinable()) thread_.detach();
    }

    void stop() { state_->stop = true; }
    std::uint64_t delivered() const { return state_->delivered; }

    bool wait(double seconds) {
        if (done_.wait_for(std::chrono::duration<double>(seconds)) != std::future_status::ready) return false;
        if (thread_.joinable()) thread_.join();
        return true;
    }

    // These may be called only once `wait` has returned true.

    Shots take_shots() { return std::move(state_->shots); }
    const RunSummary& summary() const { return state_->summary; }
    void raise_failure() const { done_.get(); }

  private:
    struct State {
        explicit State(Shots::Tags tags) : shots(std::move(tags)) {}

        void run(const Program& program, RunOptions options) {
            options.stop = &stop;
            try {
                summary = program.run_batches(options, [&](const Batch& batch) {
                    shots.add(batch);
                    delivered += batch.size();
                });
                done.set_value();
            } catch (...) {
                done.set_exception(std::current_exception());
            }
        }

        Shots shots;
        RunSummary summary;
        std::atomic<bool> stop = false;
        std::atomic<std::uint64_t> delivered = 0;
        std::promise<void> done;
    };

    std::shared_ptr<State> state_;
    std::shared_future<void> done_;
    std::thread thread_;
};

}  // namespace

void bind_job(nb::module_& module) {
    nb::class_<RunSummary>(module, "Summary")
        .def_prop_ro("simulator",
                     [](const RunSummary& summary) {
                         return summary.simulator ? std::optional(std::string(name_of(*summary.simulator)))
                                                  : std::nullopt;
                     })
        .def_ro("fidelity", &RunSummary::fidelity)
        .def_prop_ro("notes",
                     [](const RunSummary& summary) {
                         nb::list notes;
                         for (const std::string& note : summary.notes) notes.append(to_str(note));
                         return notes;
                     })
        .def_prop_ro("durations",
                     [](const RunSummary& summary) {
                         const auto& [shots, total, shortest, longest] = summary.durations;
                         return nb::make_tuple(shots, total, shortest, longest);
                     })
        .def("divergence", [](const RunSummary& summary) { return to_str(describe_divergence(summary)); });
    nb::class_<Job>(module, "Job")
        .def(nb::init<const Program&, const RunOptions&, Shots::Tags>(), nb::arg(), nb::arg(),
             nb::arg().none())
        .def("stop", &Job::stop)
        .def("wait", &Job::wait, nb::call_guard<nb::gil_scoped_release>())
        .def_prop_ro("delivered", &Job::delivered)
        .def("take_shots", &Job::take_shots)
        .def("summary", &Job::summary, nb::rv_policy::copy)
        .def("raise_failure", &Job::raise_failure);
}

}  // namespace hugrun::python
