// Not for direct use: how a C++ function is fitted to a signature, and called for the rows of a call.

#pragma once

#include "hugrun/extension/detail/codecs.hpp"

namespace hugrun::detail {

struct ParameterForm {
    bool is_reference;
    bool is_const;
    bool is_object;
    bool has_objects;
    bool is_rest;
};

enum class ResultForm : std::uint8_t { Single, Tuple, Rest };

/// The HUGR type of each parameter and of the result, and how each parameter is passed.
struct Match {
    Row parameters;
    std::vector<HugrunPassing> passing;
    Type result;
};

/// A function, with its C++ type erased.
struct Implementation {
    std::vector<ParameterForm> parameters;
    ResultForm result;
    bool is_formula;
    /// Checks the types and, unless `bound` is null, fills that in.
    std::function<void(const Match&, const Binder&, std::span<const Term> arguments, HugrunBound* bound)>
        bind;
};

/// Within a `catch`, the exception's message, as the boundary returns it.
const char* current_failure() noexcept;

/// Reads the parameter `P` of a function, and gives it back if it is changed.
template <class P>
struct Parameter {
    using T = std::remove_cvref_t<P>;
    static constexpr bool kIsReference = std::is_lvalue_reference_v<P>;
    static constexpr ParameterForm kForm = {kIsReference, std::is_const_v<std::remove_reference_t<P>>,
                                            Object<T>, Codec<T>::kHasObjects, std::same_as<T, Rest>};
    using Held = std::conditional_t<kIsReference && Object<T>, T&, T>;

    Codec<T> codec;
    bool is_changed;

    Parameter(const Match& match, std::size_t index, const Binder& binder)
        : codec(match.parameters[index], binder), is_changed(match.passing[index] == kHugrunChanged) {}
    Held read(Cursor& cursor) const {
        if constexpr (std::is_reference_v<Held>) {
            return codec.find(cursor, cursor.take());
        } else {
            return codec.read(cursor);
        }
    }
    void give_back([[maybe_unused]] Cursor& cursor, [[maybe_unused]] T& held) const {
        if constexpr (kIsReference && !Object<T>) {
            if (is_changed) codec.write(cursor, std::move(held));
        }
    }
};

/// Stands for the batched form of a function that has none.
struct Unbatched {};

template <bool kHasContext, class R, class... P>
struct Shape {
    using Result = std::conditional_t<std::is_void_v<R>, std::tuple<>, std::remove_cvref_t<R>>;

    struct Codecs {
        std::tuple<Parameter<P>...> parameters;
        Codec<Result> result;

        template <std::size_t... kIndex>
        Codecs(const Match& match, const Binder& binder, std::index_sequence<kIndex...> /*indices*/)
            : parameters{Parameter<P>(match, kIndex, binder)...}, result(match.result, binder) {}
    };

    template <class F, class Batched>
    struct Bound {
        Codecs codecs;
        F function;
        Batched batched;
        std::vector<Term> arguments;

        template <std::size_t... kIndex>
        [[gnu::always_inline]] void run_row(HugrunCall& call, Cursor cursor,
                                            std::index_sequence<kIndex...> /*indices*/) const {
            [[maybe_unused]] std::tuple<typename Parameter<P>::Held...> held{
                std::get<kIndex>(codecs.parameters).read(cursor)...};
            const auto invoke = [&]() -> R {
                if constexpr (kHasContext) {
                    Context context(call, arguments);
                    return function(context, static_cast<P&&>(std::get<kIndex>(held))...);
                } else {
                    return function(static_cast<P&&>(std::get<kIndex>(held))...);
                }
            };
            if constexpr (std::is_void_v<R>) {
                invoke();
            } else {
                codecs.result.write(cursor, Result(invoke()));
            }
            (std::get<kIndex>(codecs.parameters).give_back(cursor, std::get<kIndex>(held)), ...);
        }

        template <std::size_t... kIndex>
        void run_batch(HugrunCall& call, std::index_sequence<kIndex...> /*indices*/) const {
            static_assert(!kHasContext && Scalar<R> && (Scalar<P> && ...),
                          "a batched op takes and returns only bools, integers and doubles");
            const std::size_t rows = call.rows;
            Cursor cursor{call, call.in, call.out, 1};
            const auto column = [&]<class T>(const Codec<T>& codec) {
                auto values = std::make_unique<T[]>(rows);
                for (std::size_t row = 0; row < rows; ++row) values[row] = codec.read(cursor);
                return values;
            };
            const std::tuple inputs{column(std::get<kIndex>(codecs.parameters).codec)...};
            const auto results = std::make_unique<R[]>(rows);
            batched(std::span<const P>(std::get<kIndex>(inputs).get(), rows)...,
                    std::span<R>(results.get(), rows));
            for (std::size_t row = 0; row < rows; ++row) codecs.result.write(cursor, results[row]);
        }

        [[gnu::noinline]] void run_rows(HugrunCall& call) const {
            for (std::size_t row = 0, rows = call.rows; row < rows; ++row) {
                if (row % 64 == 63) check(call.go_on(&call));
                call.row = row;
                run_row(call, {call, call.in + row, call.out + row, rows}, std::index_sequence_for<P...>());
            }
        }

        static const char* run(void* data, HugrunCall* call) noexcept try {
            const Bound& bound = *static_cast<const Bound*>(data);
            constexpr std::index_sequence_for<P...> kIndices;
            if (call->rows == 1) [[likely]] {
                call->row = 0;
                bound.run_row(*call, {*call, call->in, call->out, 1}, kIndices);
            } else if constexpr (std::same_as<Batched, Unbatched>) {
                bound.run_rows(*call);
            } else {
                bound.run_batch(*call, kIndices);
            }
            return nullptr;
        } catch (...) {
            return current_failure();
        }
    };

    /// `fill` completes a `HugrunBound`.
    template <class Fill>
    static Implementation erase(bool is_formula, Fill fill) {
        const auto bind = [fill = std::move(fill)](const Match& match, const Binder& binder,
                                                   std::span<const Term> arguments, HugrunBound* bound) {
            Codecs codecs(match, binder, std::index_sequence_for<P...>());
            if (bound == nullptr) return;
            bound->needs = kHasContext                  ? kHugrunContext
                           : Codec<Result>::kHasObjects ? kHugrunOwnRow
                                                        : kHugrunInputs;
            bound->output_words = codecs.result.words;
            [[maybe_unused]] const auto count = [&](const auto& parameter) {
                bound->input_words += parameter.codec.words;
                if (!parameter.is_changed) return;
                bound->output_words += parameter.codec.words;
                if (parameter.kForm.has_objects) bound->needs = std::max(bound->needs, kHugrunOwnRow);
            };
            std::apply([&](const auto&... parameter) { (count(parameter), ...); }, codecs.parameters);
            fill(std::move(codecs), arguments, *bound);
        };
        const ResultForm result = std::same_as<Result, Rest> ? ResultForm::Rest
                                  : kIsTuple<Result>         ? ResultForm::Tuple
                                                             : ResultForm::Single;
        return {{Parameter<P>::kForm...}, result, is_formula, bind};
    }

    /// `specialise` gives the function for some type arguments.
    template <class Specialise, class Batched = Unbatched>
    static Implementation of(Specialise specialise, Batched batched = {}) {
        return erase(
            false, [specialise, batched](Codecs codecs, std::span<const Term> arguments, HugrunBound& bound) {
                using Made = Bound<decltype(specialise(arguments)), Batched>;
                bound.data = new Made{
                    std::move(codecs), specialise(arguments), batched, {arguments.begin(), arguments.end()}};
                bound.destroy = destroy<Made>;
                bound.run = Made::run;
            });
    }

    static Implementation of_formula(Word (*formula)(Word, Word)) {
        return erase(true, [formula](const Codecs&, std::span<const Term>, HugrunBound& bound) {
            bound.formula = formula;
        });
    }

    template <auto kFunction>
    static Word on_words(Word a, Word b) {
        static_assert(!kHasContext && Scalar<R> && (Scalar<P> && ...) && sizeof...(P) - 1 < 2,
                      "a formula takes one or two bools, integers or doubles, and returns one");
        const Word words[] = {a, b};
        return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
            return to_word<R>(kFunction(from_word<P>(words[kIndex])...));
        }
        (std::index_sequence_for<P...>());
    }
};

template <class R, class... P>
Shape<false, R, P...> shape_of(const std::function<R(P...)>&);
template <class R, class... P>
Shape<true, R, P...> shape_of(const std::function<R(Context&, P...)>&);

template <class R, class... P>
Shape<false, R, P...> shape_of(R (*)(P...));

template <class F>
using ShapeOf = decltype(shape_of(std::function(std::declval<F>())));

}  // namespace hugrun::detail
