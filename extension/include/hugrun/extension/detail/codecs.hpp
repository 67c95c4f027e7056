// Not for direct use: how C++ values become the words of the plugin boundary.

#pragma once

#include <array>
#include <cstring>
#include <map>
#include <tuple>
#include <typeindex>

#include "hugrun/extension/plugin_values.hpp"

namespace hugrun::detail {

using Word = std::uint64_t;

/// The extension types that a plugin has given C++ types to, by name.
using TypeNames = std::map<std::string, std::type_index, std::less<>>;

/// Matches C++ types with HUGR's. Each method throws `Error` if they do not fit.
struct Binder {
    const TypeNames& names;
    /// Null while a declared signature, which may have variables, is checked.
    const HugrunUse* use;
    /// Whether a 64-bit integer may stand for one whose width is a variable.
    bool allows_any_width;

    [[noreturn]] static void refuse(const Type& type, std::string_view cpp_type);
    static void require(bool fits, const Type& type, std::string_view cpp_type) {
        if (!fits) refuse(type, cpp_type);
    }
    /// Returns how many bits of a word the integer leaves unused.
    unsigned integer(const Type& type, unsigned bits, bool is_signed) const;
    static const Type& element(const Type& array);
    static std::span<const Type> fields(const Type& tuple, std::size_t count);
    /// The one field of an option, or a tuple of them.
    static Type payload(const Type& option);
    void custom(const Type& type, const std::type_info& cpp_type, bool can_copy) const;
    std::size_t words(const Type& type) const;
};

/// The next words of one row of a call.
struct Cursor {
    HugrunCall& call;
    const Word* in;
    Word* out;
    std::size_t stride;

    Word take() { return *std::exchange(in, in + stride); }
    void put(Word word) { *std::exchange(out, out + stride) = word; }
};

[[noreturn]] void wrong_count(const Type& type, std::size_t wanted, std::size_t found);
bool is_bool(const Type& type);
bool is_real(const Type& type);

template <Scalar T>
T from_word(Word word) {
    if constexpr (std::same_as<T, double>) {
        return std::bit_cast<double>(word);
    } else {
        return static_cast<T>(word);
    }
}

template <Scalar T>
Word to_word(T value) {
    if constexpr (std::same_as<T, double>) {
        return std::bit_cast<Word>(value);
    } else {
        return static_cast<Word>(value) & (~Word{0} >> (64 - 8 * sizeof(T)));
    }
}

// A codec is made from a type, which it checks. It has `words`, `read`, `write` and `kHasObjects`.

/// An extension's type that is not plain data. It lives on the heap, and its word is a handle.
template <class T>
struct Codec {
    static_assert(std::is_class_v<T>, "hugrun has no type for this one; use double for floating point");
    static constexpr bool kHasObjects = true;
    static constexpr bool kIsObject = true;
    static constexpr std::size_t words = 1;
    bool is_copyable;

    Codec(const Type& type, const Binder& binder) : is_copyable(type.is_copyable()) {
        binder.custom(type, typeid(T), std::copy_constructible<T>);
    }
    static T& find(Cursor& cursor, Word handle) {
        void* object = nullptr;
        check(cursor.call.object(&cursor.call, handle, &object));
        return *static_cast<T*>(object);
    }
    T read(Cursor& cursor) const {
        const Word handle = cursor.take();
        if constexpr (std::copy_constructible<T>) {
            if (is_copyable) return find(cursor, handle);
        }
        T value = std::move(find(cursor, handle));
        check(cursor.call.release(&cursor.call, handle));
        return value;
    }
    void write(Cursor& cursor, T&& value) const {
        Word handle = 0;
        check(cursor.call.keep(&cursor.call, new T(std::move(value)), destroy<T>, &handle));
        cursor.put(handle);
    }
};

template <class T>
concept Object = Codec<T>::kIsObject;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
inline constexpr bool kIsTuple = false;
template <class... T>
inline constexpr bool kIsTuple<std::tuple<T...>> = true;

template <class T>
concept PlainData = std::is_trivially_copyable_v<T> &&
                    (std::is_class_v<T> || std::is_enum_v<T>)&&!kIsOptional<T> &&
                    !kIsTuple<T>;

/// An extension's type that is plain data. It lives in registers.
template <PlainData T>
struct Codec<T> {
    static constexpr bool kHasObjects = false;
    static constexpr std::size_t words = (sizeof(T) + 7) / 8;

    Codec(const Type& type, const Binder& binder) { binder.custom(type, typeid(T), true); }
    T read(Cursor& cursor) const {
        std::array<Word, words> whole;
        for (Word& word : whole) word = cursor.take();
        std::array<std::byte, sizeof(T)> bytes;
        std::memcpy(bytes.data(), whole.data(), sizeof(T));
        return std::bit_cast<T>(bytes);
    }
    void write(Cursor& cursor, const T& value) const {
        std::array<Word, words> whole = {};
        std::memcpy(whole.data(), &value, sizeof(T));
        for (const Word word : whole) cursor.put(word);
    }
};

struct OneWord {
    static constexpr bool kHasObjects = false;
    static constexpr std::size_t words = 1;
};

template <Scalar T>
struct Codec<T> : OneWord {
    static constexpr bool kIsWide = std::integral<T> && sizeof(T) == 8;
    unsigned spare = 0;

    Codec(const Type& type, const Binder& binder) {
        if constexpr (std::same_as<T, bool>) {
            Binder::require(is_bool(type), type, "bool");
        } else if constexpr (std::same_as<T, double>) {
            Binder::require(is_real(type), type, "double");
        } else {
            spare = binder.integer(type, 8 * sizeof(T), std::is_signed_v<T>);
        }
    }
    T read(Cursor& cursor) const {
        if constexpr (kIsWide) {
            return static_cast<T>(cursor.take() << spare) >> spare;
        } else {
            return from_word<T>(cursor.take());
        }
    }
    void write(Cursor& cursor, T value) const {
        cursor.put(kIsWide ? to_word(value) << spare >> spare : to_word(value));
    }
};

template <>
struct Codec<std::string> : OneWord {
    Codec(const Type& type, const Binder& /*binder*/);
    static std::string read(Cursor& cursor);
    static void write(Cursor& cursor, std::string_view value);
};

template <>
struct Codec<Qubit> : OneWord {
    Codec(const Type& type, const Binder& /*binder*/);
    static Qubit read(Cursor& cursor) { return Qubit(cursor.take()); }
    static void write(Cursor& cursor, Qubit&& qubit) { cursor.put(qubit.handle()); }
};

template <>
struct Codec<Any> {
    static constexpr bool kHasObjects = false;
    Type type;
    std::size_t words;

    Codec(const Type& type, const Binder& binder) : type(type), words(binder.words(type)) {}
    Any read(Cursor& cursor) const;
    void write(Cursor& cursor, const Any& value) const;
};

/// Its type is the tuple of its values.
template <>
struct Codec<Rest> {
    static constexpr bool kHasObjects = false;
    Type type;
    std::vector<Codec<Any>> items;
    std::size_t words = 0;

    Codec(const Type& tuple, const Binder& binder);
    Rest read(Cursor& cursor) const;
    void write(Cursor& cursor, const Rest& values) const;
};

template <class T>
struct Codec<std::vector<T>> {
    static constexpr bool kHasObjects = Codec<T>::kHasObjects;
    Codec<T> item;
    Type type;
    std::size_t words;

    Codec(const Type& type, const Binder& binder)
        : item(Binder::element(type), binder), type(type), words(binder.words(type)) {}
    std::vector<T> read(Cursor& cursor) const {
        std::vector<T> values;
        values.reserve(type[0].number());
        while (values.size() < type[0].number()) values.push_back(item.read(cursor));
        return values;
    }
    void write(Cursor& cursor, std::vector<T>&& values) const {
        if (values.size() != type[0].number()) wrong_count(type, type[0].number(), values.size());
        for (auto&& value : values) item.write(cursor, std::move(value));
    }
};

template <class T>
struct Codec<std::optional<T>> {
    static constexpr bool kHasObjects = Codec<T>::kHasObjects;
    Codec<T> some;
    std::size_t words = 1 + some.words;

    Codec(const Type& type, const Binder& binder) : some(Binder::payload(type), binder) {}
    std::optional<T> read(Cursor& cursor) const {
        if (cursor.take() != 0) return some.read(cursor);
        cursor.in += some.words * cursor.stride;
        return std::nullopt;
    }
    void write(Cursor& cursor, std::optional<T>&& value) const {
        cursor.put(value ? 1 : 0);
        if (value) return some.write(cursor, std::move(*value));
        for (std::size_t i = 0; i < some.words; ++i) cursor.put(0);
    }
};

template <class... T>
struct Codec<std::tuple<T...>> {
    static constexpr bool kHasObjects = (Codec<T>::kHasObjects || ...);
    std::tuple<Codec<T>...> fields;
    std::size_t words = std::apply([](const auto&... field) { return (field.words + ... + 0U); }, fields);

    Codec(const Type& type, const Binder& binder)
        : Codec(Binder::fields(type, sizeof...(T)).data(), binder) {}
    Codec(const Type* types, const Binder& binder) : Codec(types, binder, std::index_sequence_for<T...>()) {}
    template <std::size_t... kIndex>
    Codec([[maybe_unused]] const Type* types, [[maybe_unused]] const Binder& binder,
          std::index_sequence<kIndex...>)
        : fields{Codec<T>(types[kIndex], binder)...} {}
    std::tuple<T...> read([[maybe_unused]] Cursor& cursor) const {
        return std::apply([&](const auto&... field) { return std::tuple<T...>{field.read(cursor)...}; },
                          fields);
    }
    void write([[maybe_unused]] Cursor& cursor, [[maybe_unused]] std::tuple<T...>&& values) const {
        [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
            (std::get<kIndex>(fields).write(cursor, std::move(std::get<kIndex>(values))), ...);
        }
        (std::index_sequence_for<T...>());
    }
};

}  // namespace hugrun::detail
