#pragma once

#include <cstdint>
#include <string_view>

// The symbols that the model itself gives a meaning to: enumerator, name, number of arguments. Those of
// `hugrun` occur in metadata alone, where other readers ignore them, and keep what only a graph can hold.
#define HUGRUN_CORE_SYMBOLS(ROW)                               \
    ROW(Fn, "core.fn", 2)                                      \
    ROW(Adt, "core.adt", 1)                                    \
    ROW(Ctrl, "core.ctrl", 2)                                  \
    ROW(TypeKind, "core.type", 0)                              \
    ROW(StaticKind, "core.static", 0)                          \
    ROW(StringKind, "core.str", 0)                             \
    ROW(NatKind, "core.nat", 0)                                \
    ROW(BytesKind, "core.bytes", 0)                            \
    ROW(FloatKind, "core.float", 0)                            \
    ROW(ListKind, "core.list", 1)                              \
    ROW(TupleKind, "core.tuple", 1)                            \
    ROW(ConstKind, "core.const", 1)                            \
    ROW(NonLinear, "core.nonlinear", 1)                        \
    ROW(Call, "core.call", 3)                                  \
    ROW(CallIndirect, "core.call_indirect", 2)                 \
    ROW(LoadConst, "core.load_const", 2)                       \
    ROW(MakeAdt, "core.make_adt", 3)                           \
    ROW(ConstAdt, "core.const.adt", 4)                         \
    ROW(ConstJson, "compat.const_json", 2)                     \
    ROW(ConstInt, "arithmetic.int.const", 2)                   \
    ROW(ConstFloat, "arithmetic.float.const_f64", 1)           \
    ROW(ConstArray, "collections.array.const", 3)              \
    ROW(ConstBorrowArray, "collections.borrow_array.const", 3) \
    ROW(MetaJson, "compat.meta_json", 2)                       \
    ROW(EntryPoint, "core.entrypoint", 0)                      \
    ROW(Title, "core.title", 1)                                \
    ROW(OrderKey, "core.order_hint.key", 1)                    \
    ROW(OrderInputKey, "core.order_hint.input_key", 1)         \
    ROW(OrderOutputKey, "core.order_hint.output_key", 1)       \
    ROW(Order, "core.order_hint.order", 2)                     \
    ROW(ExactKind, "hugrun.kind", 2)                           \
    ROW(CopyableKind, "hugrun.copyable_type", 0)               \
    ROW(BoundedNatKind, "hugrun.nat_below", 1)                 \
    ROW(InputMeta, "hugrun.input_meta", 1)                     \
    ROW(OutputMeta, "hugrun.output_meta", 1)                   \
    ROW(ConstMeta, "hugrun.const_meta", 1)                     \
    ROW(UnusedConst, "hugrun.unused_const", 3)

namespace hugrun::model {

enum class Core : std::uint8_t {
#define HUGRUN_ROW(enumerator, name, arity) enumerator,
    HUGRUN_CORE_SYMBOLS(HUGRUN_ROW)
#undef HUGRUN_ROW
        None
};

struct CoreSymbol {
    std::string_view name;
    std::size_t arity;
};

/// The rows are in the order of `Core`.
inline constexpr CoreSymbol kCoreSymbols[] = {
#define HUGRUN_ROW(enumerator, name, arity) {name, arity},
    HUGRUN_CORE_SYMBOLS(HUGRUN_ROW)
#undef HUGRUN_ROW
};

}  // namespace hugrun::model
