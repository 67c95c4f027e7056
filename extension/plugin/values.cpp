// The plugin's side of a call: its values and its context.

#include <cxxabi.h>

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/plugin/boundary.hpp"
#include "hugrun/extension/detail/codecs.hpp"

namespace hugrun {

using detail::check;
using detail::Word;
using plugins::to_text;

std::uint64_t Qubit::handle() const {
    if (handle_ == kNone) fail(Code::InvalidPlugin, "a qubit was used after it had been moved");
    return handle_;
}

Any::Any(bool value) : Any(types::boolean(), {detail::to_word(value)}) {}
Any::Any(std::int64_t value) : Any(types::integer(), {detail::to_word(value)}) {}
Any::Any(double value) : Any(types::float64(), {detail::to_word(value)}) {}

bool Any::as_bool() const {
    detail::Binder::require(detail::is_bool(type_), type_, "bool");
    return words_[0] != 0;
}

std::int64_t Any::as_int() const {
    const std::optional<unsigned> log_width = type_ == types::usize() ? 6 : types::log_width(type_);
    detail::Binder::require(log_width.has_value(), type_, "int64_t");
    const unsigned spare = 64 - (1U << *log_width);
    return static_cast<std::int64_t>(words_[0] << spare) >> spare;
}

double Any::as_double() const {
    detail::Binder::require(detail::is_real(type_), type_, "double");
    return detail::from_word<double>(words_[0]);
}

void Context::gate(std::string_view name, std::initializer_list<std::reference_wrapper<const Qubit>> qubits,
                   std::initializer_list<double> angles) {
    std::vector<Word> handles;
    for (const Qubit& qubit : qubits) handles.push_back(qubit.handle());
    check(call_.gate(&call_, to_text(name), handles.data(), handles.size(), angles.begin(), angles.size()));
}

Qubit Context::allocate() { return Qubit(act(kHugrunAllocate, 0)); }
bool Context::measure(const Qubit& qubit) { return act(kHugrunMeasure, qubit.handle()) != 0; }
void Context::reset(const Qubit& qubit) { act(kHugrunReset, qubit.handle()); }
void Context::discard(Qubit qubit) { act(kHugrunDiscard, qubit.handle()); }

Word Context::act(HugrunQubitAction action, Word word) {
    check(call_.act(&call_, action, &word));
    return word;
}

void* Context::state(const void* key, void* (*make)(), void (*destroy)(void*)) {
    Word* handle = nullptr;
    check(call_.state(&call_, key, &handle));
    if (*handle == 0) check(call_.keep(&call_, make(), destroy, handle));
    void* object = nullptr;
    check(call_.object(&call_, *handle, &object));
    return object;
}

void Context::output(std::string_view tag, HugrunOutputKind kind, Word word) {
    check(call_.output(&call_, to_text(tag), kind, word));
}

namespace detail {
namespace {

bool is_named(const Type& type, std::string_view name) {
    return type.is(Form::Opaque) && type.text() == name;
}

std::string name_of(const std::type_info& type) {
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
    return name ? name.get() : type.name();
}

}  // namespace

bool is_bool(const Type& type) { return type == types::boolean() || is_named(type, "tket.bool.bool"); }
bool is_real(const Type& type) {
    return type == types::float64() || is_named(type, "tket.rotation.rotation");
}

void wrong_count(const Type& type, std::size_t wanted, std::size_t found) {
    fail(Code::InvalidPlugin, "it gave {} for {}, which has {}", counted(found, "value"), to_string(type),
         wanted);
}

void Binder::refuse(const Type& type, std::string_view cpp_type) {
    fail(Code::WrongPrototype, "C++ has {} where HUGR has {}{}", cpp_type, to_string(type),
         type.is(Form::Variable) ? "; use hugrun::Any for a type variable" : "");
}

unsigned Binder::integer(const Type& type, unsigned bits, bool is_signed) const {
    const std::optional<unsigned> log_width = type == types::usize() ? 6 : types::log_width(type);
    const bool is_generic = is_named(type, types::integer().text()) && type.has_variables();
    // A use of a signature that has passed this check can differ from it only in such a width.
    const bool fits =
        (log_width && bits == 1U << *log_width) ||
        (bits == 64 && allows_any_width && (use != nullptr ? log_width.has_value() : is_generic));
    if (!fits) refuse(type, fmt::format("{}int{}_t", is_signed ? "" : "u", bits));
    return 64 - (1U << log_width.value_or(6));
}

const Type& Binder::element(const Type& array) {
    require(is_named(array, "collections.array.array") ||
                is_named(array, "collections.borrow_arr.borrow_array") ||
                is_named(array, "collections.value_array.value_array"),
            array, "a std::vector");
    return array[1];
}

std::span<const Type> Binder::fields(const Type& tuple, std::size_t count) {
    if (!tuple.is(Form::Sum) || tuple.items().size() != 1 || tuple[0].items().size() != count)
        refuse(tuple, count == 0 ? "void" : fmt::format("a std::tuple of {}", count));
    return tuple[0].items();
}

Type Binder::payload(const Type& option) {
    require(option.is(Form::Sum) && option.items().size() == 2 && option[0].items().empty(), option,
            "a std::optional");
    return option[1].items().size() == 1 ? option[1][0] : Term::sum({option[1]});
}

void Binder::custom(const Type& type, const std::type_info& cpp_type, bool can_copy) const {
    const auto known = type.is(Form::Opaque) ? names.find(type.text()) : names.end();
    if (known == names.end() || known->second != cpp_type) {
        const bool is_registered =
            std::ranges::any_of(names, [&](const auto& row) { return row.second == cpp_type; });
        refuse(type, name_of(cpp_type) + (is_registered ? "" : ", which Plugin::type has not registered,"));
    }
    if (type.is_copyable() && !can_copy) refuse(type, name_of(cpp_type) + ", which cannot be copied,");
}

std::size_t Binder::words(const Type& type) const {
    if (!type.is_type())
        fail(Code::WrongPrototype, "use hugrun::Rest for the row variable {}", to_string(type));
    std::size_t count = 0;
    if (use != nullptr) check(use->words(use, plugins::ExportedTerms()(type), &count));
    return count;
}

Codec<std::string>::Codec(const Type& type, const Binder& /*binder*/) {
    Binder::require(type == types::string(), type, "std::string");
}

std::string Codec<std::string>::read(Cursor& cursor) {
    return std::string(plugins::view_of(cursor.call.string(&cursor.call, cursor.take())));
}

void Codec<std::string>::write(Cursor& cursor, std::string_view value) {
    Word word = 0;
    check(cursor.call.add_string(&cursor.call, to_text(value), &word));
    cursor.put(word);
}

Codec<Qubit>::Codec(const Type& type, const Binder& /*binder*/) {
    Binder::require(type == types::qubit(), type, "hugrun::Qubit");
}

Any Codec<Any>::read(Cursor& cursor) const {
    std::vector<Word> taken(words);
    for (Word& word : taken) word = cursor.take();
    return {type, std::move(taken)};
}

void Codec<Any>::write(Cursor& cursor, const Any& value) const {
    if (!value.type_) fail(Code::InvalidPlugin, "it gave a value that had been moved");
    if (value.type_ != type)
        fail(Code::InvalidPlugin, "it gave a {} in place of a {}", to_string(value.type_), to_string(type));
    for (const Word word : value.words_) cursor.put(word);
}

Codec<Rest>::Codec(const Type& tuple, const Binder& binder) : type(tuple) {
    if (binder.use == nullptr) return;
    for (const Type& item : tuple[0].items()) words += items.emplace_back(item, binder).words;
}

Rest Codec<Rest>::read(Cursor& cursor) const {
    Rest values;
    for (const Codec<Any>& item : items) values.push_back(item.read(cursor));
    return values;
}

void Codec<Rest>::write(Cursor& cursor, const Rest& values) const {
    if (values.size() != items.size()) wrong_count(type, items.size(), values.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i].write(cursor, values[i]);
}

}  // namespace detail
}  // namespace hugrun
