#include "runtime/modules/data_type.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "extension/fail.hpp"
#include "extension/listing.hpp"

namespace hugrun::modules {
namespace {

using Kind = DataType::Kind;

static_assert(std::endian::native == std::endian::little, "a narrow integer is the start of its word");

struct ScalarRow {
    std::string_view name;
    std::string_view c_name;
    Kind kind;
    std::size_t size;
};

constexpr ScalarRow kScalars[] = {
    {"bool", "bool", Kind::Bool, 1},        {"i8", "int8_t", Kind::Signed, 1},
    {"i16", "int16_t", Kind::Signed, 2},    {"i32", "int32_t", Kind::Signed, 4},
    {"i64", "int64_t", Kind::Signed, 8},    {"u8", "uint8_t", Kind::Unsigned, 1},
    {"u16", "uint16_t", Kind::Unsigned, 2}, {"u32", "uint32_t", Kind::Unsigned, 4},
    {"u64", "uint64_t", Kind::Unsigned, 8}, {"f32", "float", Kind::Float, 4},
    {"f64", "double", Kind::Float, 8},
};

const ScalarRow& row_of(const DataType& type) {
    return *std::ranges::find_if(
        kScalars, [&](const ScalarRow& row) { return row.kind == type.kind && row.size == type.size; });
}

std::optional<DataType> scalar_of(const Type& type) {
    if (const std::optional<unsigned> log_width = types::log_width(type); log_width >= 3U)
        return DataType::scalar(Kind::Signed, std::size_t{1} << (*log_width - 3));
    if (type == types::usize()) return DataType::named("u64");
    if (type == types::float64()) return DataType::named("f64");
    if (type == types::boolean() || type.text() == "tket.bool.bool") return DataType::named("bool");
    return std::nullopt;
}

/// `budget` counts down the parts that may still be visited, since a type can name one part many times.
std::size_t words_in(std::span<const Type> row, std::size_t& budget) {
    std::size_t words = 0;
    for (const Type& type : row) {
        if (budget-- == 0) fail(Code::LimitExceeded, "the types of a GPU call have too many parts");
        if (is_array(type) && type[0].number() > 0) {
            words += std::min(type[0].number(), kMostWords + 1) * words_in({&type[1], 1}, budget);
        } else if (is_tuple(type) && !type[0].items().empty()) {
            words += words_in(type[0].items(), budget);
        } else if (scalar_of(type)) {
            ++words;
        } else {
            fail(Code::Unsupported,
                 "{} cannot pass to or from a GPU function: {}only bools, floats, integers of 8 to 64 bits, "
                 "and arrays and tuples of at least one of them can",
                 to_string(type),
                 type.is_copyable() || is_array(type) ? "" : "it is a linear resource, and ");
        }
        if (words > kMostWords)
            fail(Code::LimitExceeded, "a GPU call passes at most {} scalars each way", kMostWords);
    }
    return words;
}

DataType convert(const Type& type) {
    if (is_array(type)) return DataType::array(convert(type[1]), type[0].number());
    return is_tuple(type) ? data_type(type[0].items()) : *scalar_of(type);
}

/// The lengths of nested arrays, outermost first. `type` becomes their element.
std::string extents(const DataType*& type, std::string_view separator) {
    std::string text;
    for (; type->kind == Kind::Array; type = type->parts.data())
        text.append(text.empty() ? "[" : separator).append(std::to_string(type->count));
    return text + ']';
}

void check_size(std::uint64_t count, std::size_t each) {
    if (count == 0) fail(Code::Unsupported, "an array or a sparse matrix cannot be empty");
    if (count > DataType::kMostBytes / each) fail(Code::LimitExceeded, "a buffer takes at most 4 GiB");
}

}  // namespace

DataType DataType::scalar(Kind kind, std::size_t size) { return {kind, size, size}; }

DataType DataType::array(DataType element, std::uint64_t length) {
    check_size(length, element.size);
    DataType type{Kind::Array, element.size * length, element.alignment, length};
    type.parts.push_back(std::move(element));
    return type;
}

DataType DataType::structure(std::vector<DataType> fields) {
    DataType type{.parts = std::move(fields)};
    for (const DataType& field : type.parts) {
        type.offsets.push_back(round_up(type.size, field.alignment));
        type.size = type.offsets.back() + field.size;
        type.alignment = std::max(type.alignment, field.alignment);
    }
    type.size = round_up(type.size, type.alignment);
    check_size(type.size + 1, 1);
    return type;
}

DataType DataType::sparse(const DataType& element, std::uint64_t rows, std::uint64_t columns,
                          std::uint64_t capacity) {
    if (columns > UINT32_MAX) fail(Code::LimitExceeded, "a sparse matrix has fewer than 2^32 columns");
    const DataType index = *named("u32");
    const DataType triplet = structure({index, index, element});
    // As `SparseStorage` in the prelude: the number of triplets, where each row starts, and the triplets.
    const DataType storage = structure({index, array(index, rows + 1), array(triplet, capacity)});
    const DataType row{Kind::Array, 0, 1, columns, {element}};
    return {Kind::Sparse, storage.size, storage.alignment, capacity, {{Kind::Array, 0, 1, rows, {row}}}};
}

std::optional<DataType> DataType::named(std::string_view name) {
    const auto* const row = std::ranges::find(kScalars, name, &ScalarRow::name);
    return row == std::end(kScalars) ? std::nullopt : std::optional(scalar(row->kind, row->size));
}

bool is_compatible(const DataType& a, const DataType& b) {
    return (a.kind == b.kind || (a.is_integer() && b.is_integer())) && a.size == b.size &&
           a.count == b.count && std::ranges::equal(a.parts, b.parts, is_compatible);
}

std::string to_string(const DataType& type) {
    if (type.is_scalar()) return std::string(row_of(type).name);
    if (type.kind == Kind::Sparse) return fmt::format("sparse({}, {})", to_string(type.parts[0]), type.count);
    if (type.kind == Kind::Array) {
        const DataType* element = &type;
        const std::string shape = extents(element, ", ");
        return to_string(*element) + shape;
    }
    return '(' + with_commas(type.parts, [](const DataType& field) { return to_string(field); }) + ')';
}

std::string c_name(const DataType& type) {
    if (type.is_scalar()) return std::string(row_of(type).c_name);
    if (type.kind == Kind::Sparse) return to_string(type);
    if (type.kind == Kind::Array) {
        const DataType* element = &type;
        const std::string shape = extents(element, "][");
        return c_name(*element) + shape;
    }
    return "struct {" +
           separated_by(" ", type.parts, [](const DataType& field) { return c_name(field) + ';'; }) + '}';
}

bool is_array(const Type& type) {
    const std::string_view name = type.is(Form::Opaque) ? type.text() : "";
    return (name == "collections.array.array" || name == "collections.borrow_arr.borrow_array" ||
            name == "collections.value_array.value_array") &&
           type.items().size() == 2 && type[0].is(Form::Nat) && type[1].is_type();
}

bool is_tuple(const Type& type) { return type.is(Form::Sum) && type.items().size() == 1; }

std::size_t count_words(std::span<const Type> row) {
    std::size_t budget = 2 * kMostWords;
    return words_in(row, budget);
}

DataType data_type(std::span<const Type> row) {
    std::vector<DataType> fields;
    for (const Type& type : row) fields.push_back(convert(type));
    return DataType::structure(std::move(fields));
}

std::string c_prototype(const Signature& signature) {
    count_words(signature.inputs());
    count_words(signature.outputs());
    const std::string parameters = with_commas(data_type(signature.inputs()).parts, c_name);
    const DataType results = data_type(signature.outputs());
    return fmt::format(
        "{}({})",
        results.parts.empty() ? "void" : c_name(results.parts.size() == 1 ? results.parts[0] : results),
        parameters);
}

void Packer::add(const DataType& type, std::size_t offset) {
    if (type.is_scalar()) {
        scalars_.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(type.size),
                            type.kind == Kind::Bool});
    }
    for (std::size_t i = 0; i < type.count; ++i) add(type.parts[0], offset + i * type.parts[0].size);
    for (std::size_t i = 0; i < type.offsets.size(); ++i) add(type.parts[i], offset + type.offsets[i]);
}

// A copy of a constant size is one instruction, so whole words have a branch of their own.

void Packer::pack(const Word* words, char* bytes) const {
    for (const Scalar& scalar : scalars_) {
        if (scalar.size == sizeof(Word)) {
            std::memcpy(bytes + scalar.offset, words++, sizeof(Word));
        } else {
            std::memcpy(bytes + scalar.offset, words++, scalar.size);
        }
    }
}

void Packer::unpack(const char* bytes, Word* words) const {
    for (const Scalar& scalar : scalars_) {
        Word word = 0;
        if (scalar.size == sizeof(Word)) {
            std::memcpy(&word, bytes + scalar.offset, sizeof(Word));
        } else {
            for (std::size_t i = scalar.size; i-- > 0;)
                word = word << 8 | static_cast<std::uint8_t>(bytes[scalar.offset + i]);
        }
        *words++ = scalar.is_bool ? Word{word != 0} : word;
    }
}

}  // namespace hugrun::modules
