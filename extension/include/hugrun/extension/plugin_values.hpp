#pragma once

#include <bit>
#include <concepts>
#include <functional>
#include <memory>

#include "hugrun/extension/error.hpp"
#include "hugrun/extension/plugin_boundary.h"
#include "hugrun/extension/types.hpp"

// What the functions of a plugin take and give, beside C++'s own types.
namespace hugrun {

namespace detail {
template <class T>
struct Codec;

[[noreturn]] void throw_failure(const char* message, Code code);

/// Throws if a function of the boundary gave a message.
inline void check(const char* message, Code code = Code::InvalidPlugin) {
    if (message != nullptr) throw_failure(message, code);
}

template <class T>
void destroy(void* object) {
    delete static_cast<T*>(object);
}

template <class T>
concept Scalar = std::integral<T> || std::same_as<T, double>;
}  // namespace detail

/// Linear: return it, keep it in a linear object, or discard it through the `Context`.
class Qubit {
  public:
    Qubit(Qubit&& other) noexcept : handle_(std::exchange(other.handle_, kNone)) {}
    Qubit& operator=(Qubit&& other) noexcept {
        handle_ = std::exchange(other.handle_, kNone);
        return *this;
    }

  private:
    friend class Context;
    friend detail::Codec<Qubit>;
    static constexpr std::uint64_t kNone = UINT64_MAX;

    explicit Qubit(std::uint64_t handle) : handle_(handle) {}
    /// Throws if it has been moved from.
    std::uint64_t handle() const;

    std::uint64_t handle_;
};

/// A value of any type, for a generic op. It belongs to its shot. Return a linear one exactly once.
class Any {
  public:
    explicit Any(bool value);
    explicit Any(std::int64_t value);
    explicit Any(double value);

    const Type& type() const { return type_; }
    /// These throw `Error` for a value of another type. An integer may have any width.
    bool as_bool() const;
    std::int64_t as_int() const;
    double as_double() const;

  private:
    friend detail::Codec<Any>;

    Any(Type type, std::vector<std::uint64_t> words) : type_(std::move(type)), words_(std::move(words)) {}

    Type type_;
    std::vector<std::uint64_t> words_;
};

/// As the last parameter, all further inputs. As the result, all outputs that are not borrowed inputs.
struct Rest : std::vector<Any> {
    using vector::vector;
};

/// The shot that a function is called for. A function asks for it as its first parameter.
class Context {
  public:
    Context(HugrunCall& call, std::span<const Term> arguments) : call_(call), arguments_(arguments) {}
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    /// The type arguments of this use of the op.
    std::span<const Term> arguments() const { return arguments_; }
    std::uint64_t shot() const { return call_.shot(&call_); }

    /// 64 bits, and a number in [0, 1). They depend only on the seed, the shot and the place in the run.
    std::uint64_t random() { return call_.random(&call_); }
    double uniform() { return static_cast<double>(random() >> 11) * 0x1p-53; }

    /// The shot's one `T`, which is value-initialised on first use and destroyed once the shot has ended.
    template <class T>
    T& state() {
        static char key;
        return *static_cast<T*>(state(
            &key, []() -> void* { return new T(); }, detail::destroy<T>));
    }

    /// Adds a result to the shot. The tag is one that `Plugin::tag` declared, or a string among the
    /// arguments.
    template <detail::Scalar T>
    void output(std::string_view tag, T value) {
        if constexpr (std::same_as<T, double>) {
            output(tag, kHugrunFloat, std::bit_cast<std::uint64_t>(value));
        } else {
            const auto kind = std::is_signed_v<T> ? kHugrunInt : kHugrunUint;
            output(tag, std::same_as<T, bool> ? kHugrunBool : kind, static_cast<std::uint64_t>(value));
        }
    }

    /// Applies a gate of `tket.quantum` or `tket.qsystem`, such as `CX`, with the run's noise and under the
    /// modifiers in force. Angles are in half-turns.
    void gate(std::string_view name, std::initializer_list<std::reference_wrapper<const Qubit>> qubits,
              std::initializer_list<double> angles = {});

    // A program that uses one of these runs its shots one at a time.

    Qubit allocate();
    bool measure(const Qubit& qubit);
    void reset(const Qubit& qubit);
    void discard(Qubit qubit);

  private:
    void* state(const void* key, void* (*make)(), void (*destroy)(void*));
    void output(std::string_view tag, HugrunOutputKind kind, std::uint64_t word);
    std::uint64_t act(HugrunQubitAction action, std::uint64_t word);

    HugrunCall& call_;
    std::span<const Term> arguments_;
};

}  // namespace hugrun
