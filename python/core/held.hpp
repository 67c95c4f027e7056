#pragma once

#include <memory>

#include "python/core/bindings.hpp"

namespace hugrun::python {

/// A Python object that any thread may copy and drop. Using it needs the GIL.
using Held = std::shared_ptr<const nb::object>;

inline Held hold(nb::object object) {
    return {new nb::object(std::move(object)), [](nb::object* held) {
                // A run that was abandoned may outlive the interpreter.
                if (!nb::is_alive()) return;
                const nb::gil_scoped_acquire acquired;
                delete held;
            }};
}

}  // namespace hugrun::python
