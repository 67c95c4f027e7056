#pragma once

#include <functional>

#include "python/core/held.hpp"

// Calling Python from the threads of a run.
namespace hugrun::python {

/// Keeps Python's state for this thread, which would otherwise be made anew each time that it takes the GIL.
/// It must end on the thread where it began.
class Visit {
  public:
    Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

  private:
    PyGILState_STATE before_;
    PyThreadState* state_;
};

/// Runs `work` with the GIL. A Python exception becomes an `Error`, and is kept as the cause of the run's
/// failure. Once `is_stopped` has said yes for a while, the Python code is made to raise; it is asked from
/// another thread, which has the GIL.
void call_python(const std::function<void()>& work, const std::function<bool()>& is_stopped = {});

void bind_calls(nb::module_& module);
void bind_plugins(nb::module_& module);
void bind_modules(nb::module_& module);

}  // namespace hugrun::python
