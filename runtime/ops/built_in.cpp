#include "runtime/ops/built_in.hpp"

#include "extension/constant_reader.hpp"
#include "extension/fail.hpp"
#include "runtime/plugins/emit.hpp"

namespace hugrun::ops {

JsonDocument checked_payload(const Constant& constant, std::string_view type_name) {
    if (constant.type().text() != type_name) {
        fail(Code::InvalidConstant, "a {} has the type {}, not {}", constant.name(), type_name,
             to_string(constant.type()));
    }
    return payload_of(constant);
}

const Library& built_in_library() {
    static const Library* const library = [] {
        auto* made = new Library(plugins::hooks());
        for (const auto add :
             {add_prelude, add_logic, add_integers, add_floats, add_math, add_arrays, add_static_arrays,
              add_quantum, add_noise, add_results, add_random, add_gpu, add_lists, add_cells, add_closures,
              add_modifiers, add_arguments, add_pytket}) {
            add(*made);
        }
        return made;
    }();
    return *library;
}

}  // namespace hugrun::ops
