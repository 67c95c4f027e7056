#include "runtime/analysis/outputs.hpp"

#include <algorithm>

namespace hugrun::analysis {

bool is_zero(const Datum& datum) {
    return std::visit(
        []<class Value>(const Value& value) {
            if constexpr (std::is_same_v<Value, Datum::List>) {
                return std::all_of(value.begin(), value.end(), is_zero);
            } else {
                return value == Value();
            }
        },
        datum.value);
}

}  // namespace hugrun::analysis
