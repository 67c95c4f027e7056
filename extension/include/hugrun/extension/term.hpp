#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hugrun {

/// Terms past these limits cannot be made, so walking a term may recurse.
inline constexpr std::size_t kMaxTermDepth = 500;
inline constexpr std::size_t kMaxListLength = std::size_t{1} << 20;

enum class Bound : std::uint8_t { Linear, Copyable };

/// What a term is. The comments say what `number()`, `text()` and `items()` hold.
enum class Form : std::uint8_t {
    Sum,       // items: a List per variant
    Function,  // items: the input List and the output List
    Opaque,    // text: the qualified name of an extension's type; items: its arguments
    Variable,  // number: the parameter's index; items: its kind
    Nat,       // number
    Float,     // number: the bits of a double
    String,    // text
    Bytes,     // text
    List,      // items
    Tuple,     // items
    Splice,    // items: a Variable that stands for any number of items of the enclosing list
    TypeKind,  // number: a Bound
    NatKind,   // number: the exclusive upper bound, or 0 for none
    FloatKind,
    StringKind,
    BytesKind,
    ListKind,    // items: the kind of each item
    TupleKind,   // items: a List of kinds
    ConstKind,   // items: the constant's type
    StaticKind,  // the kind of kinds
};

/// A type, a static argument, or the kind of a parameter. Terms are immutable and interned: equal terms
/// share one node, so comparing and hashing take constant time. They may be shared between threads.
///
/// Each meaning has one spelling. A unit sum is a sum of empty rows, a tuple type a sum of one row, and a
/// variable of list kind is the list that splices it.
class Term {
  public:
    /// The null term, which has no form. Only comparison and conversion to bool apply to it.
    Term() = default;
    Term(const Term& other) noexcept;
    Term(Term&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    Term& operator=(Term other) noexcept {
        std::swap(node_, other.node_);
        return *this;
    }
    ~Term();

    /// Throws `Error` unless every row is a list of types.
    static Term sum(std::vector<Term> rows);
    static Term function(Term inputs, Term outputs);
    /// Unchecked against any definition: prefer `Registry::type`.
    static Term opaque(std::string_view qualified_name, std::vector<Term> arguments, Bound bound);
    static Term variable(std::uint64_t index, Term kind);
    static Term nat(std::uint64_t value);
    static Term real(double value);
    static Term string(std::string_view text);
    static Term bytes(std::string_view data);
    static Term list(std::vector<Term> items);
    static Term tuple(std::vector<Term> items);
    /// The items of several lists, in order.
    static Term concatenate(std::span<const Term> lists);

    static Term type_kind(Bound bound = Bound::Linear);
    static Term nat_kind(std::uint64_t upper_bound = 0);
    static Term float_kind();
    static Term string_kind();
    static Term bytes_kind();
    static Term list_kind(Term item_kind);
    static Term tuple_kind(Term kinds);
    static Term const_kind(Term type);
    static Term static_kind();

    Form form() const;
    std::uint64_t number() const;
    std::string_view text() const;
    std::span<const Term> items() const;
    const Term& operator[](std::size_t index) const { return items()[index]; }

    bool is(Form wanted) const { return form() == wanted; }
    bool is_type() const;
    /// A list of types and of splices of types.
    bool is_row() const;
    /// For a type, whether its values may be copied and dropped; for a list, whether all its items may.
    bool is_copyable() const;
    bool has_variables() const;

    std::size_t hash() const;
    explicit operator bool() const { return node_ != nullptr; }
    friend bool operator==(const Term& a, const Term& b) { return a.node_ == b.node_; }

  private:
    struct Data;
    class Table;

    static Term make(Form form, std::uint64_t number, std::string_view text, std::vector<Term> items);
    static void destroy(const Data* node) noexcept;

    const Data* node_ = nullptr;
};

/// A term for which `is_type()` holds.
using Type = Term;
using Row = std::vector<Type>;

/// The term as a person would write it, such as `array[3, int64]`. Very long terms are cut short.
std::string to_string(const Term& term);
/// A row in parentheses.
std::string to_string(std::span<const Term> row);

struct Term::Data {
    mutable std::atomic<std::uint32_t> references;
    Form form;
    bool copyable;
    bool has_variables;
    bool is_row;
    std::uint32_t depth;
    std::uint64_t number;
    std::size_t hash;
    std::string text;
    std::vector<Term> items;
};

inline Term::Term(const Term& other) noexcept : node_(other.node_) {
    if (node_ != nullptr) node_->references.fetch_add(1, std::memory_order_relaxed);
}
inline Term::~Term() {
    if (node_ != nullptr && node_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(node_);
}
inline Form Term::form() const { return node_->form; }
inline std::uint64_t Term::number() const { return node_->number; }
inline std::string_view Term::text() const { return node_->text; }
inline std::span<const Term> Term::items() const { return node_->items; }
inline bool Term::is_row() const { return node_->is_row; }
inline bool Term::is_copyable() const { return node_->copyable; }
inline bool Term::has_variables() const { return node_->has_variables; }
inline std::size_t Term::hash() const { return node_->hash; }

}  // namespace hugrun

template <>
struct std::hash<hugrun::Term> {
    std::size_t operator()(const hugrun::Term& term) const noexcept { return term.hash(); }
};
