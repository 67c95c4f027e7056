#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hugrun/extension/types.hpp"
#include "runtime/vm/scalar.hpp"

namespace hugrun::gpu {

using vm::Word;

/// A function that a program asks a module for.
struct Lookup {
    /// An id, or a name that is a checked identifier.
    std::variant<std::uint64_t, std::string> key;
    Signature signature;

    friend bool operator==(const Lookup&, const Lookup&) = default;
};

/// `key` is a nat or a string. Throws `Error` for a name that is no identifier.
Lookup make_lookup(const Term& key, std::span<const Type> inputs, std::span<const Type> outputs);

/// "add" or "function 2".
std::string to_string(const Lookup& lookup);

/// What one context holds of one module: its state, and a call that may be in flight. One thread uses it.
/// A fault of the device throws `Error`.
class Session {
  public:
    virtual ~Session() = default;

    /// Starts the function of this index among the module's lookups. No other call is in flight.
    virtual void call(std::size_t function, std::span<const Word> arguments) = 0;
    virtual void wait(std::span<Word> results) = 0;
    /// Abandons any call in flight and forgets the state, so that another context can use the session.
    virtual void reset() noexcept = 0;
};

/// Native code that is loaded, with the functions that a program looks up in it. Thread-safe.
class Module {
  public:
    virtual ~Module() = default;

    /// The module must outlive the session.
    virtual std::unique_ptr<Session> open() const = 0;
};

}  // namespace hugrun::gpu
