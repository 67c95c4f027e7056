#include "python/core/bindings.hpp"

namespace hugrun::python {

nb::str to_str(std::string_view text) {
    PyObject* const decoded =
        PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
    if (decoded == nullptr) nb::raise_python_error();
    return nb::steal<nb::str>(decoded);
}

}  // namespace hugrun::python

NB_MODULE(_core, module) {
    module.attr("version") = HUGRUN_VERSION;
    hugrun::python::bind_options(module);
    hugrun::python::bind_program(module);
    hugrun::python::bind_analysis(module);
    hugrun::python::bind_explain(module);
    hugrun::python::bind_results(module);
    hugrun::python::bind_recorder(module);
    hugrun::python::bind_health(module);
    hugrun::python::bind_job(module);
    hugrun::python::bind_decoders(module);
    hugrun::python::bind_straight_line(module);
    hugrun::python::bind_estimate(module);
    hugrun::python::bind_identity(module);
    hugrun::python::bind_command(module);
}
