#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hugrun/runtime/program.hpp"
#include "python/core/bindings.hpp"

namespace hugrun::python {

void bind_options(nb::module_& module) {
    nb::enum_<Device>(module, "Device")
        .value("auto", Device::Auto)
        .value("cpu", Device::Cpu)
        .value("cuda", Device::Cuda);
    nb::class_<ModuleOptions>(module, "ModuleOptions")
        .def_rw("files", &ModuleOptions::files)
        .def_rw("folders", &ModuleOptions::folders)
        .def_rw("device", &ModuleOptions::device);
    nb::class_<CompileOptions>(module, "CompileOptions")
        .def(nb::init<>())
        .def_rw("entry", &CompileOptions::entry)
        .def_rw("modules", &CompileOptions::modules);
    nb::class_<RunOptions>(module, "RunOptions")
        .def(nb::init<>())
        .def_rw("shots", &RunOptions::shots)
        .def_rw("seed", &RunOptions::seed)
        .def_rw("shot_offset", &RunOptions::shot_offset)
        .def_rw("threads", &RunOptions::threads)
        .def_rw("arguments", &RunOptions::arguments);
}

}  // namespace hugrun::python
