// python/core: the extension module `hugrun._core`. It is private: the package around it checks what users
// give. Start at module.cpp, then read program.cpp (loading), options.cpp and job.cpp (running), and
// shots.hpp (results). calls.hpp and values.hpp serve the other direction, in which a run calls Python's
// plugins, modules and decoders.
//
// To add a binding, write it in a `bind_` function that module.cpp calls, and declare it in
// python/hugrun/_core.pyi. A test compares the two. An option needs no binding: see
// runtime/program/options.hpp.

#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace hugrun::python {

namespace nb = nanobind;

void bind_analysis(nb::module_& module);
void bind_command(nb::module_& module);
void bind_explain(nb::module_& module);
void bind_estimate(nb::module_& module);
void bind_identity(nb::module_& module);
void bind_program(nb::module_& module);
void bind_options(nb::module_& module);
void bind_results(nb::module_& module);
void bind_recorder(nb::module_& module);
void bind_health(nb::module_& module);
void bind_job(nb::module_& module);
void bind_decoders(nb::module_& module);
void bind_straight_line(nb::module_& module);

/// Decodes text for Python. Bytes that are not UTF-8 come out as escapes.
nb::str to_str(std::string_view text);
inline nb::bytes to_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

}  // namespace hugrun::python
