#pragma once

#include "hugrun/extension/detail/binding.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun {

/// Gives meaning to the types, ops and constants of extensions, and to what a graph only declares. It comes
/// from `Registry::add_plugin` or `HUGRUN_PLUGIN`. Each method throws `Error` for a name that is unknown or
/// taken, and for C++ types that do not fit. docs/extending.md is the tutorial.
///
/// A function takes a `Context&` if it wants one, and then the inputs. It returns nothing, one output or a
/// `std::tuple` of them. A parameter that is a `T&`, or a `const T&` of a linear type, is *borrowed*: the
/// signature gives it back after the results, as Guppy does. An exception ends the run with its message.
///
/// Functions run on several threads at once, and a shot may be run again. Shots with equal inputs may share
/// one call of a function that has no context.
class Plugin {
  public:
    explicit Plugin(HugrunHost& host) : host_(host) {}

    /// Adds an extension's definition, in upstream's JSON format. Names below are qualified by the extension.
    void define(std::string_view json);

    /// Values of this type are `T`s. The destructor is the clean-up, and also runs for the values that a shot
    /// still has when it exits or panics. It must come before the ops that use it.
    template <class T>
    void type(std::string_view name) {
        add_type(name, typeid(T), detail::Object<T> ? 0 : detail::Codec<T>::words);
    }

    template <class F>
    void op(std::string_view name, F function) {
        add(kHugrunOp, name, plain(std::move(function)));
    }
    /// For an op on bools, integers and doubles. `batched` does the same as `function` for many shots: it
    /// takes a `std::span<const T>` for each input, and a `std::span<T>` for the output.
    template <class F, class Batched>
    void op(std::string_view name, F function, Batched batched) {
        add(kHugrunOp, name, plain(std::move(function), std::move(batched)));
    }
    /// An op on one or two bools, integers or doubles that has no effect and is defined for all inputs, since
    /// hugrun may compute it early, not at all, or on values that no shot has. It is one instruction.
    template <auto kFunction>
    void formula(std::string_view name) {
        using Shape = decltype(detail::shape_of(+kFunction));
        add(kHugrunOp, name, Shape::of_formula(Shape::template on_words<kFunction>));
    }
    /// Computes the signature of an op whose definition says `"binary": true`.
    void signature(std::string_view name, SignatureHook hook);

    /// `parse` makes the value of a custom constant from its JSON payload, which is a `std::string_view`.
    template <class Parse>
    void constant(std::string_view name, Parse parse) {
        using T = std::invoke_result_t<Parse, std::string_view>;
        add(kHugrunConstant, name, detail::Shape<false, T>::of([parse](std::span<const Term> payload) {
                if constexpr (std::copy_constructible<T>) {
                    return [value = parse(payload[0].text())] { return value; };
                } else {
                    return [parse, json = payload[0]] { return parse(json.text()); };
                }
            }));
    }

    /// The body of a function that a graph only declares, by its name or the part after the last dot. It is
    /// checked against the declaration when a `Program` is made.
    template <class F>
    void function(std::string_view name, F body) {
        add(kHugrunFunction, name, plain(std::move(body)));
    }
    /// `value` takes no inputs, and gives the value of an external symbol whenever that is loaded.
    template <class F>
    void symbol(std::string_view name, F value) {
        add(kHugrunSymbol, name, plain(std::move(value)));
    }

    /// Declares a tag for `Context::output`.
    void tag(std::string_view tag);

  private:
    template <class F, class Batched = detail::Unbatched>
    static detail::Implementation plain(F function, Batched batched = {}) {
        return detail::ShapeOf<F>::of(
            [function = std::move(function)](std::span<const Term>) { return function; }, std::move(batched));
    }

    void add_type(std::string_view name, std::type_index cpp_type, std::size_t words);
    void add(HugrunRole role, std::string_view name, detail::Implementation implementation);

    HugrunHost& host_;
    std::shared_ptr<detail::TypeNames> names_ = std::make_shared<detail::TypeNames>();
};

namespace detail {
const char* set_up(HugrunHost& host, std::initializer_list<const char*> definitions,
                   void (*body)(Plugin&)) noexcept;
}

}  // namespace hugrun

/// Texts for `Plugin::define`, between commas. CMake's `hugrun_add_plugin` fills this from JSON files.
#ifndef HUGRUN_DEFINITIONS
#define HUGRUN_DEFINITIONS
#endif

/// Begins the function with which a shared library registers: `HUGRUN_PLUGIN(plugin) { plugin.op(...); }`.
#define HUGRUN_PLUGIN(plugin)                                                             \
    static void hugrun_plugin_body(::hugrun::Plugin&);                                    \
    uint32_t hugrun_plugin_version() { return HUGRUN_PLUGIN_VERSION; }                    \
    const char* hugrun_plugin_set_up(HugrunHost* host) {                                  \
        return ::hugrun::detail::set_up(*host, {HUGRUN_DEFINITIONS}, hugrun_plugin_body); \
    }                                                                                     \
    static void hugrun_plugin_body(::hugrun::Plugin& plugin)
