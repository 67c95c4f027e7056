#pragma once

#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

using Constants = std::vector<Constant>;

inline Constant value(const Constant& constant) { return constant; }
inline Constant value(bool bit) { return Constant::boolean(bit); }
inline Constant value(std::int64_t number) { return Constant::integer(number); }
inline Constant value(double number) { return Constant::float64(number); }

template <class T>
Constant value(const std::vector<T>& items) {
    Constants constants;
    for (const T& item : items) constants.push_back(value(item));
    return Constant::sequence(types::array(items.size(), constants[0].type()), constants);
}

template <class... T>
Constants values(const T&... each) {
    return {value(each)...};
}

/// `make(i)` for each i below `count`.
template <class Make>
auto table(std::int64_t count, Make make) {
    std::vector<decltype(make(count))> items;
    for (std::int64_t i = 0; i < count; ++i) items.push_back(make(i));
    return items;
}

/// Scattered numbers from -9 to 9.
std::vector<std::int64_t> numbers(std::int64_t count, std::int64_t seed);
std::vector<double> reals(std::int64_t count, std::int64_t seed);

struct ExpectedCall {
    std::string function;
    Constants arguments;
    Constants results;
};

/// The calls on one context, in order. Only the values may depend on the seed, and not the types.
using Script = std::function<std::vector<ExpectedCall>(std::int64_t seed)>;

/// Checks the calls as a HUGR program of several shots, and then on several lanes at once, each with its own
/// seed.
void check_script(const std::string& module, Device device, const Script& script, bool resident = false);

}  // namespace hugrun::test
