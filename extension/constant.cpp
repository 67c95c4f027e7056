#include "hugrun/extension/constant.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "extension/fail.hpp"
#include "extension/json.hpp"

namespace hugrun {

struct Constant::Data {
    Kind kind;
    Type type;
    std::uint64_t number = 0;
    std::string name = {};
    std::string text = {};
    std::vector<Constant> items = {};
};

namespace {

Row types_of(std::span<const Constant> constants) {
    Row row;
    for (const Constant& constant : constants) row.push_back(constant.type());
    return row;
}

unsigned checked_width(unsigned log_width) {
    if (log_width > 6) fail(Code::InvalidConstant, "integers have at most 2^6 bits, not 2^{}", log_width);
    return 1U << log_width;
}

double finite(double value) {
    if (!std::isfinite(value)) fail(Code::InvalidConstant, "a constant must be finite, found {}", value);
    return value;
}

}  // namespace

Constant::Constant(Data data) {
    if (!data.type.is_type() || data.type.has_variables()) {
        fail(Code::InvalidConstant, "a constant needs a concrete type, found {}", to_string(data.type));
    }
    data_ = std::make_shared<const Data>(std::move(data));
}

Constant Constant::sum(Type type, std::uint64_t tag, std::vector<Constant> fields) {
    if (!type.is(Form::Sum) || tag >= type.items().size()) {
        fail(Code::InvalidConstant, "{} has no variant {}", to_string(type), tag);
    }
    const Row found = types_of(fields);
    if (!std::ranges::equal(found, type[tag].items())) {
        fail(Code::InvalidConstant, "variant {} of {} holds {}, found {}", tag, to_string(type),
             to_string(type[tag].items()), to_string(found));
    }
    return Constant({.kind = Kind::Sum, .type = std::move(type), .number = tag, .items = std::move(fields)});
}

Constant Constant::tuple(std::vector<Constant> fields) {
    Type type = types::tuple(types_of(fields));
    return sum(std::move(type), 0, std::move(fields));
}

Constant Constant::boolean(bool value) { return sum(types::boolean(), value ? 1 : 0); }

Constant Constant::integer(std::int64_t value, unsigned log_width) {
    const unsigned spare = 64 - checked_width(log_width);
    if ((value << spare) >> spare != value) {
        fail(Code::InvalidConstant, "{} does not fit in {} signed bits", value, 64 - spare);
    }
    return unsigned_integer(static_cast<std::uint64_t>(value) << spare >> spare, log_width);
}

Constant Constant::unsigned_integer(std::uint64_t value, unsigned log_width) {
    const unsigned width = checked_width(log_width);
    if (width < 64 && value >> width != 0) {
        fail(Code::InvalidConstant, "{} does not fit in {}", value, counted(width, "bit"));
    }
    return Constant({.kind = Kind::Integer, .type = types::integer(log_width), .number = value});
}

Constant Constant::float64(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(finite(value));
    return Constant({.kind = Kind::Float, .type = types::float64(), .number = bits});
}

Constant Constant::usize(std::uint64_t value) {
    return Constant({.kind = Kind::Usize, .type = types::usize(), .number = value});
}

Constant Constant::string(std::string text) {
    return Constant({.kind = Kind::String, .type = types::string(), .text = std::move(text)});
}

Constant Constant::error(std::uint32_t signal, std::string_view message) {
    return custom(types::error(), "ConstError",
                  fmt::format(R"({{"message":{},"signal":{}}})", json_quoted(message), signal));
}

Constant Constant::rotation(double half_turns) {
    return custom(Term::opaque("tket.rotation.rotation", {}, Bound::Copyable), "ConstRotation",
                  fmt::format(R"({{"half_turns":{:.17e}}})", finite(half_turns)));
}

Constant Constant::sequence(Type type, std::vector<Constant> items, std::string name) {
    if (!type.is(Form::Opaque) || type.items().empty() || !type.items().back().is_type()) {
        fail(Code::InvalidConstant, "{} is not an array or list type", to_string(type));
    }
    if (type[0].is(Form::Nat) && type[0].number() != items.size()) {
        fail(Code::InvalidConstant, "a constant {} has {}", to_string(type), counted(items.size(), "item"));
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (items[i].type() == type.items().back()) continue;
        fail(Code::InvalidConstant, "item {} of a constant {} is a {}", i, to_string(type),
             to_string(items[i].type()));
    }
    return Constant({.kind = Kind::Sequence,
                     .type = std::move(type),
                     .name = std::move(name),
                     .items = std::move(items)});
}

Constant Constant::custom(Type type, std::string name, std::string json_payload) {
    return Constant({.kind = Kind::Custom,
                     .type = std::move(type),
                     .name = std::move(name),
                     .text = std::move(json_payload)});
}

Constant::Kind Constant::kind() const { return data_->kind; }
const Type& Constant::type() const { return data_->type; }
std::uint64_t Constant::number() const { return data_->number; }
const std::string& Constant::name() const { return data_->name; }
const std::string& Constant::text() const { return data_->text; }
std::span<const Constant> Constant::items() const { return data_->items; }

}  // namespace hugrun
