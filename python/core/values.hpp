#pragma once

#include <map>

#include "hugrun/extension/plugin_boundary.h"
#include "hugrun/extension/types.hpp"
#include "python/core/calls.hpp"

// How values pass between Python and the flat words of plugins and modules. All of it needs the GIL.
namespace hugrun::python {

using Word = std::uint64_t;

/// Identifies one run of one shot, to which an `Opaque` value belongs.
struct Owner {
    std::uint64_t group = 0;
    std::uint64_t shot = 0;

    friend bool operator==(const Owner&, const Owner&) = default;
};

/// A qubit, or another value that Python can only hold and give back.
struct Opaque {
    Type type;
    std::vector<Word> words;
    Owner owner;
    bool is_spent = false;

    /// Returns the object's value. Throws `Error` unless it is unspent, and of this type and shot.
    static Opaque& of(nb::handle object, const Type& type, Owner owner);
};

/// Reads and writes the words of one shot's row in turn. Plain data needs no `call`.
struct Cursor {
    const Word* in;
    Word* out;
    std::size_t stride = 1;
    HugrunCall* call = nullptr;
    Owner owner = {};

    Word take() { return *std::exchange(in, in + stride); }
    void put(Word word) { *std::exchange(out, out + stride) = word; }
};

/// Gives a Python object to the shot. `clean_up` is None, or is called with it if the shot does not pass it
/// on.
Word keep_object(HugrunCall& call, nb::handle object, nb::handle clean_up);
nb::handle find_object(HugrunCall& call, Word handle);

/// By name, the types whose values are any Python objects, each with its clean-up.
using ObjectTypes = std::map<std::string, Held, std::less<>>;

/// Converts the values of one type, as docs/extending.md lists them.
class Converter {
  public:
    /// Plain data needs no `use`.
    explicit Converter(const Type& type, const ObjectTypes& objects = {}, const HugrunUse* use = nullptr);

    std::size_t words() const { return words_; }
    bool is_object() const { return kind_ == Kind::Object; }

    nb::object read(Cursor& cursor) const;
    /// Throws `Error` for a value that does not fit.
    void write(Cursor& cursor, nb::handle value) const;
    /// Writes what a function returned: None for no results, the value itself for one, and else a tuple.
    void write_results(Cursor& cursor, nb::handle value) const;

  private:
    enum class Kind : std::uint8_t { Bool, Integer, Real, String, Array, Tuple, Option, Sum, Object, Opaque };

    [[noreturn]] void refuse(nb::handle value, std::string_view hint = {}) const;
    Word integer(nb::handle value) const;
    nb::tuple items(nb::handle value, std::size_t count) const;
    nb::object read_sum(Cursor& cursor) const;
    void write_sum(Cursor& cursor, nb::handle value) const;

    Type type_;
    Kind kind_ = Kind::Opaque;
    std::size_t words_ = 1;
    /// The bits of a word that an integer leaves unused.
    unsigned spare_ = 0;
    /// An array's element, a tuple's fields, an option's payload, or a tuple for each variant.
    std::vector<Converter> parts_;
    Held clean_up_;
};

}  // namespace hugrun::python
