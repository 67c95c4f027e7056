// collections.list.

#include <algorithm>

#include "runtime/ops/built_in.hpp"
#include "runtime/ops/list_tree.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

using vm::Store;

constexpr std::string_view kExtension = "collections.list";
constexpr Native::Lifting kByShot = Native::Lifting::ByShot;

/// Emits the work on lists of one type of item.
struct List {
    using Edit = Word (ListTree::*)(Word list, Word index, const Word* item) const;

    List(Emitter& emit, const Type& item_type) : emit(emit), item(emit.lowering.layout(item_type)) {}

    Value length(Value list) const {
        return emit.with_constant(Opcode::And, emit.with_constant(Opcode::ShrU, list, Store::kIndexBits),
                                  Store::kLargestCount);
    }

    Value without_last(Value list) const {
        return emit.with_constant(Opcode::Sub, list, Store::with_count(0, 1));
    }

    Values at(Value list, Value index) const {
        const auto run = [width = item.slots.size()](vm::NativeContext& group, const Word* in, Word* out) {
            std::copy_n(ListTree(group.store(), width).at(in[0], in[1]), width, out);
        };
        return emit.call_native({"list_item", Effect::Reads, run, kByShot}, {list, index}, item.slots);
    }

    Value edited(Edit edit, Value list, Value index, std::span<const Value> new_item) const {
        const auto run = [edit, width = item.slots.size()](vm::NativeContext& group, const Word* in,
                                                           Word* out) {
            *out = (ListTree(group.store(), width).*edit)(in[0], in[1], in + 2);
        };
        return emit.call_native({.name = "edit_list",
                                 .effect = Effect::Classical,
                                 .run = run,
                                 .lifting = kByShot,
                                 .role = Native::Role::EditsList},
                                joined(Values{list, index}, new_item), Slots{Slot::Handle})[0];
    }

    Emitter& emit;
    const Layout& item;
};

Values load_constant(Emitter& emit, const Constant& constant) {
    const List type(emit, constant.type()[0]);
    Value list = emit.constant(ListTree::kEmpty);
    for (Word i = 0; const Constant& item : constant.items())
        list = type.edited(&ListTree::inserted, list, emit.constant(i++), emit.load(item));
    return {list};
}

Layout layout(Lowering& lowering, const Type& type) {
    const Layout& item = lowering.layout(type[0]);
    Layout list{{Slot::Handle}};
    list.decode = [width = item.slots.size(), decode = item.decode](vm::NativeContext& group,
                                                                    const Word* handle) {
        const ListTree tree(group.store(), width);
        Datum::List items;
        for (Word i = 0; i < Store::count_of(*handle); ++i)
            items.push_back(decode(group, tree.at(*handle, i)));
        return Datum{std::move(items)};
    };
    if (item.find_qubits) {
        // Such a list is linear, so its items may be changed in place.
        list.find_qubits = lower::shared_finder(
            [width = item.slots.size(), find = item.find_qubits](vm::NativeContext& group, Word* handle,
                                                                 std::size_t, std::vector<Word*>& found) {
                const ListTree tree(group.store(), width);
                for (Word i = 0; i < Store::count_of(*handle); ++i)
                    (*find)(group, tree.at(*handle, i), 1, found);
            });
    }
    if (!item.drop) return list;
    list.drop = [type](Emitter& emit, std::span<const Value> handle) {
        const List items(emit, type[0]);
        emit.repeat(items.length(handle[0]), {}, {}, [&](Value index, const Values&) {
            items.item.drop(emit, items.at(handle[0], index));
            return Values();
        });
    };
    return list;
}

/// For the ops that give a list and a sum: if `condition` holds, `change` gives the new list and variant 1's
/// fields.
Values list_and_sum(const OpUse& use, Value condition, const Values& otherwise,
                    const std::function<std::pair<Value, Values>()>& change) {
    return use.emit.choose(condition, 2, use.output_slots(), [&](std::size_t tag) {
        const auto [list, fields] = tag == 1 ? change() : std::pair(use[0], otherwise);
        return joined(Values{list}, use.emit.make_sum(use.output_type(1), tag, fields));
    });
}

}  // namespace

void add_lists(Library& library) {
    library.types["collections.list.List"] = layout;
    library.sequences["collections.list.List"] = load_constant;
    const auto add = [&](std::string_view name, Values (*handler)(const OpUse&, const List&, Value length)) {
        library.add_op(kExtension, name, [handler](const OpUse& use) {
            const List type(use.emit, use.argument(0));
            return handler(use, type, type.length(use[0]));
        });
    };
    add("length", [](const OpUse& use, const List&, Value length) { return Values{use[0], length}; });
    add("push", [](const OpUse& use, const List& type, Value length) {
        return Values{type.edited(&ListTree::inserted, use[0], length, use.input(1))};
    });
    add("get", [](const OpUse& use, const List& type, Value length) {
        return use.emit.fallible(use.output_type(0), use.emit.scalar(Opcode::LtU, use[1], length),
                                 [&] { return type.at(use[0], use[1]); });
    });
    add("pop", [](const OpUse& use, const List& type, Value length) {
        return list_and_sum(use, use.emit.with_constant(Opcode::Ne, length, 0), {}, [&] {
            const Value last = use.emit.with_constant(Opcode::Sub, length, 1);
            const Values item = type.at(use[0], last);
            return std::pair(type.without_last(use[0]), item);
        });
    });
    add("set", [](const OpUse& use, const List& type, Value length) {
        return list_and_sum(use, use.emit.scalar(Opcode::LtU, use[1], length), use.inputs_from(2), [&] {
            const Values item = type.at(use[0], use[1]);
            return std::pair(type.edited(&ListTree::replaced, use[0], use[1], use.input(2)), item);
        });
    });
    add("insert", [](const OpUse& use, const List& type, Value length) {
        return list_and_sum(use, use.emit.scalar(Opcode::LeU, use[1], length), use.inputs_from(2), [&] {
            return std::pair(type.edited(&ListTree::inserted, use[0], use[1], use.input(2)), Values());
        });
    });
}

}  // namespace hugrun::ops
