#pragma once

#include <optional>

#include "runtime/modules/module.hpp"

namespace hugrun::modules {

/// A type of plain data, with the layout that C gives it. Generated source asserts that the compiler agrees.
struct DataType {
    enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Float, Array, Struct, Sparse };

    static constexpr std::size_t kMostBytes = std::size_t{1} << 32;

    /// These throw `Error` for a type that is empty or too large.
    static DataType scalar(Kind kind, std::size_t size);
    static DataType array(DataType element, std::uint64_t length);
    static DataType structure(std::vector<DataType> fields);
    /// A matrix of numbers that has room for `capacity` triplets.
    static DataType sparse(const DataType& element, std::uint64_t rows, std::uint64_t columns,
                           std::uint64_t capacity);
    /// Returns the scalar type that a manifest calls `name`, such as `i64`.
    static std::optional<DataType> named(std::string_view name);

    bool is_scalar() const { return kind < Kind::Array; }
    bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }

    Kind kind = Kind::Struct;
    std::size_t size = 0;
    std::size_t alignment = 1;
    /// An array's length, or a sparse matrix's capacity.
    std::size_t count = 0;
    /// An array's element, a struct's fields, or the shape of a sparse matrix as arrays of no size.
    std::vector<DataType> parts = {};
    /// These are the offsets of a struct's fields, in bytes.
    std::vector<std::size_t> offsets = {};
};

inline std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// Returns whether the types are equal, ignoring the signs of integers, which HUGR does not have.
bool is_compatible(const DataType& a, const DataType& b);
/// Returns the type as a manifest writes it, such as `(f64, i64[2, 3])`.
std::string to_string(const DataType& type);
/// Returns the type in C for a message, such as `double` or `struct {double; int64_t[3];}`.
std::string c_name(const DataType& type);

/// The most scalars in a call's arguments, and in its results.
inline constexpr std::size_t kMostWords = 65'536;

bool is_array(const Type& type);
bool is_tuple(const Type& type);
/// Returns the number of scalars in a row. Throws `Error` unless it is plain data that a module can take.
std::size_t count_words(std::span<const Type> row);
/// Returns a row that `count_words` accepts as a struct. No other struct may be empty.
DataType data_type(std::span<const Type> row);

/// Returns the C type of a function with this signature, such as `double(int64_t, bool)`. Throws `Error` if
/// it has none.
std::string c_prototype(const Signature& signature);

/// Moves a value between flat words and its layout.
class Packer {
  public:
    explicit Packer(const DataType& type) { add(type, 0); }

    std::size_t words() const { return scalars_.size(); }
    void pack(const Word* words, char* bytes) const;
    void unpack(const char* bytes, Word* words) const;

  private:
    struct Scalar {
        std::uint32_t offset;
        std::uint8_t size;
        bool is_bool;
    };

    void add(const DataType& type, std::size_t offset);

    std::vector<Scalar> scalars_;
};

}  // namespace hugrun::modules
