#include "runtime/vm/locals.hpp"

namespace hugrun::vm {

bool Locals::matches(Locals& other) {
    using Shared = std::shared_ptr<Value>;
    for (Locals* const each : {this, &other})
        std::erase_if(each->values_, [](const Shared& value) { return value->is_initial(); });
    return std::ranges::is_permutation(
        values_, other.values_, [](const Shared& a, const Shared& b) { return a == b || a->equals(*b); });
}

}  // namespace hugrun::vm
