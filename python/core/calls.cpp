#include "python/core/calls.hpp"

#include <nanobind/stl/string.h>

#include <chrono>
#include <optional>

#include "extension/fail.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::python {
namespace {

using Clock = std::chrono::steady_clock;

/// A call that is in Python now. The GIL guards the list.
struct Running {
    static inline std::vector<Running*>& all = *new std::vector<Running*>;

    explicit Running(const std::function<bool()>& is_stopped) : is_stopped(is_stopped) {
        all.push_back(this);
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
        std::erase(all, this);
        // The exception may not have been raised yet.
        if (stopped_since) PyThreadState_SetAsyncExc(thread, nullptr);
    }

    const std::function<bool()>& is_stopped;
    unsigned long thread = PyThread_get_thread_ident();
    std::optional<Clock::time_point> stopped_since;
};

void interrupt_calls(nb::handle exception_type) {
    for (Running* const call : Running::all) {
        if (!call->is_stopped || !call->is_stopped()) continue;
        if (!call->stopped_since) call->stopped_since = Clock::now();
        if (Clock::now() - *call->stopped_since > std::chrono::milliseconds(modules::kGraceMilliseconds))
            PyThreadState_SetAsyncExc(call->thread, exception_type.ptr());
    }
}

Code code_named(std::string_view wanted) {
#define HUGRUN_ROW(enumerator, name) \
    if (wanted == name) return Code::enumerator;
    HUGRUN_CODES(HUGRUN_ROW)
#undef HUGRUN_ROW
    return Code::OpFailed;
}

}  // namespace

Visit::Visit() : before_(PyGILState_Ensure()), state_(PyEval_SaveThread()) {}

Visit::~Visit() {
    if (!nb::is_alive()) return;
    PyEval_RestoreThread(state_);
    PyGILState_Release(before_);
}

void call_python(const std::function<void()>& work, const std::function<bool()>& is_stopped) {
    const nb::gil_scoped_acquire gil;
    try {
        const Running running(is_stopped);
        work();
    } catch (const nb::python_error& error) {
        if (error.matches(PyExc_KeyboardInterrupt) && !is_stopped) throw;
        const nb::object noted = nb::module_::import_("hugrun._raised").attr("note")(error.value());
        throw Error(code_named(nb::cast<std::string>(noted[0])), nb::cast<std::string>(noted[1]));
    }
}

void bind_calls(nb::module_& module) {
    // A program holds the functions of its plugins, whose globals may hold the program.
    nb::set_leak_warnings(false);
    module.def("interrupt_calls", interrupt_calls);
}

}  // namespace hugrun::python
