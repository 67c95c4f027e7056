#pragma once

#include "hugrun/extension/constant.hpp"
#include "hugrun/extension/registry.hpp"

/// The types and ops of `tket.gpu`, in its newest version. A row that does not hold types throws `Error`.
namespace hugrun::gpu {

/// Linear: a connection to the device, which holds each module's state.
Type context();
Type module();
Type func(Row inputs, Row outputs);
/// Linear: a call in flight, which holds its context until it is read.
Type result(Row outputs);

/// usize -> option[context]
ExtensionOp get_context();
/// context -> nothing
ExtensionOp dispose_context();
/// module -> func
ExtensionOp lookup_by_id(std::uint64_t id, Row inputs, Row outputs);
ExtensionOp lookup_by_name(std::string_view name, Row inputs, Row outputs);
/// context, func, inputs... -> result
ExtensionOp call(Row inputs, Row outputs);
/// result -> context, outputs...
ExtensionOp read_result(Row outputs);

/// A `ConstGpuModule`.
Constant module_constant(std::string_view filename, std::optional<std::string_view> config_filename = {});

}  // namespace hugrun::gpu
