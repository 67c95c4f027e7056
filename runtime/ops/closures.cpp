// guppylang.partial, and closures in general.

#include "runtime/ops/closures.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

Values partial(const OpUse& use) {
    if (!use.argument(0).is_copyable()) {
        fail(Code::Unsupported, "a closure can be copied, and so cannot capture {}",
             to_string(use.argument(0)));
    }
    const Slots results = use.emit.lowering.layout(use.argument(2).items()).slots;
    return make_closure(use.emit, "closure", use.output_type(0), use.slots,
                        [results](Emitter& emit, const Values& captured, const Values& arguments) {
                            const std::span kept(captured);
                            return emit.call_value(kept.first(2), joined(copied(kept.subspan(2)), arguments),
                                                   results);
                        });
}

}  // namespace

Values make_closure(Emitter& emit, const std::string& name, const Type& type, const Values& captured,
                    std::function<Values(Emitter&, const Values&, const Values&)> body) {
    const auto capture = [size = captured.size()](vm::NativeContext& group, const Word* operands,
                                                  Word* place) {
        *place = group.store().allocate(size);
        std::copy_n(operands, size, group.store().words(*place));
    };
    const auto recall = [size = captured.size()](vm::NativeContext& group, const Word* place, Word* results) {
        std::copy_n(group.store().words(*place), size, results);
    };
    Slots slots;
    for (const Value value : captured) slots.push_back(emit.function().slot(value));
    const std::uint32_t function = emit.lowering.function_value(
        name, Signature(type),
        [=, body = std::move(body)](Emitter& inner, Value place, const Values& arguments) {
            return body(
                inner,
                inner.call_native({"recall", Effect::Reads, recall, Native::Lifting::ByShot}, {place}, slots),
                arguments);
        });
    return {emit.constant(function), emit.call_native({.name = "capture",
                                                       .effect = Effect::Reads,
                                                       .run = capture,
                                                       .lifting = Native::Lifting::ByShot,
                                                       .role = Native::Role::IgnoresOperands},
                                                      captured, Slots{Slot::Data})[0]};
}

void add_closures(Library& library) { library.add_op("guppylang", "partial", partial); }

}  // namespace hugrun::ops
