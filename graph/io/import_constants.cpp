// The part of `TermImporter` that converts constants.

#include <algorithm>
#include <bit>

#include "extension/constant_reader.hpp"
#include "extension/fail.hpp"
#include "graph/io/import_terms.hpp"

namespace hugrun {

using model::Core;
using model::Id;
using Kind = model::Term::Kind;

void TermImporter::flatten(Id id, std::vector<Id>& items) {
    const Descent descent(*this);
    if (raw(id).kind != Kind::List && raw(id).kind != Kind::Tuple) {
        fail(Code::InvalidConstant, "expected a list of constants, found {}", describe(id));
    }
    budget_.charge_items(raw(id).items.size);
    for (const Id part : module_[raw(id).items]) {
        if ((part & model::Term::kSplice) != 0) {
            flatten(part & ~model::Term::kSplice, items);
        } else {
            items.push_back(part);
        }
    }
}

Constant TermImporter::constant(Id term, const Type& type) {
    Constant& known = constants_[term][type];
    if (!known) known = convert_constant(term, type);
    return known;
}

Constant TermImporter::convert_constant(Id id, const Type& type) {
    const Descent descent(*this);
    if (raw(id).kind == Kind::String) {
        budget_.charge_items(string(id).size() / sizeof(Term));
        return Constant::string(string(id));
    }
    if (raw(id).kind == Kind::Nat) return Constant::usize(nat(id));
    const auto [symbol, arguments] = core(id);
    std::vector<Id> parts;
    std::vector<Constant> items;
    switch (symbol) {
        case Core::ConstInt:
            return Constant::unsigned_integer(nat(arguments[1]),
                                              std::min<std::uint64_t>(nat(arguments[0]), 255));
        case Core::ConstFloat:
            if (raw(arguments[0]).kind != Kind::Float)
                fail(Code::InvalidConstant, "expected a literal float");
            return Constant::float64(std::bit_cast<double>(raw(arguments[0]).number));
        case Core::ConstJson: {
            budget_.charge_items(string(arguments[1]).size() / sizeof(Term));
            const JsonDocument json(string(arguments[1]), Code::InvalidConstant, "a constant");
            return read_extension_constant(term(arguments[0]), json.root());
        }
        case Core::ConstArray:
        case Core::ConstBorrowArray: {
            const Type& element = term(arguments[1]);
            flatten(arguments[2], parts);
            if (arguments[0] != model::kAbsent && raw(arguments[0]).kind == Kind::Nat &&
                nat(arguments[0]) != parts.size()) {
                fail(Code::InvalidConstant, "an array constant of length {} has {}", nat(arguments[0]),
                     counted(parts.size(), "item"));
            }
            for (const Id part : parts) items.push_back(constant(part, element));
            const auto array = symbol == Core::ConstArray ? types::array : types::borrow_array;
            return Constant::sequence(array(parts.size(), element), std::move(items));
        }
        case Core::ConstAdt: {
            const std::uint64_t tag = nat(arguments[2]);
            if (!type.is(Form::Sum) || tag >= type.items().size())
                return Constant::sum(type, tag);  // Throws.
            flatten(arguments[3], parts);
            const std::span fields = type[tag].items();
            if (parts.size() != fields.size()) {
                fail(Code::InvalidConstant, "variant {} of {} has {}, found {}", tag, to_string(type),
                     counted(fields.size(), "field"), parts.size());
            }
            for (std::size_t i = 0; i < parts.size(); ++i) items.push_back(constant(parts[i], fields[i]));
            return Constant::sum(type, tag, std::move(items));
        }
        default: fail(Code::InvalidConstant, "expected a constant, found {}", describe(id));
    }
}

}  // namespace hugrun
