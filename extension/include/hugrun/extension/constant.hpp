#pragma once

#include <memory>

#include "hugrun/extension/types.hpp"

namespace hugrun {

/// An immutable value that a graph can load. Copies share their contents.
/// The factories throw `Error` for a value that does not fit its type.
class Constant {
  public:
    enum class Kind : std::uint8_t {
        Sum,       // number: the tag; items: the variant's fields
        Integer,   // number: the bits, zero-extended
        Float,     // number: the bits of a finite double
        Usize,     // number
        String,    // text
        Sequence,  // items; name: a static array's name
        Custom,    // name, as in `ConstError`; text: its JSON payload
    };

    /// The null constant, to which only conversion to bool applies.
    Constant() = default;

    static Constant sum(Type type, std::uint64_t tag, std::vector<Constant> fields = {});
    static Constant tuple(std::vector<Constant> fields);
    static Constant boolean(bool value);
    static Constant integer(std::int64_t value, unsigned log_width = 6);
    static Constant unsigned_integer(std::uint64_t value, unsigned log_width = 6);
    static Constant float64(double value);
    static Constant usize(std::uint64_t value);
    static Constant string(std::string text);
    /// For `prelude.panic` and `prelude.exit`.
    static Constant error(std::uint32_t signal, std::string_view message);
    static Constant rotation(double half_turns);
    /// `type` is an array, borrow array, static array or list type: its last argument is the items' type.
    static Constant sequence(Type type, std::vector<Constant> items, std::string name = {});
    /// A constant that an extension defines.
    static Constant custom(Type type, std::string name, std::string json_payload);

    Kind kind() const;
    const Type& type() const;
    std::uint64_t number() const;
    const std::string& name() const;
    const std::string& text() const;
    std::span<const Constant> items() const;

    /// The same for copies of one constant, and so a key for work that should be done once per constant.
    const void* identity() const { return data_.get(); }
    explicit operator bool() const { return data_ != nullptr; }

  private:
    struct Data;
    explicit Constant(Data data);

    std::shared_ptr<const Data> data_;
};

}  // namespace hugrun
