#include "python/core/values.hpp"

#include "extension/fail.hpp"
#include "extension/plugin/boundary.hpp"
#include "runtime/modules/data_type.hpp"

namespace hugrun::python {
namespace {

using plugins::check;

struct Kept {
    nb::object object;
    nb::object clean_up;
};

void destroy_kept(void* data) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    const std::unique_ptr<Kept> kept(static_cast<Kept*>(data));
    try {
        if (!kept->clean_up.is_none()) kept->clean_up(kept->object);
    } catch (nb::python_error& error) {
        error.discard_as_unraisable(kept->clean_up);
    }
}

Kept& find_kept(HugrunCall& call, Word handle) {
    void* kept = nullptr;
    check(call.object(&call, handle, &kept));
    return *static_cast<Kept*>(kept);
}

std::string shown(nb::handle value) {
    return printable(nb::str(nb::module_::import_("reprlib").attr("repr")(value)).c_str());
}

}  // namespace

Opaque& Opaque::of(nb::handle object, const Type& type, Owner owner) {
    Opaque* const opaque = nb::isinstance<Opaque>(object) ? nb::inst_ptr<Opaque>(object) : nullptr;
    if (opaque == nullptr || opaque->type != type)
        fail(Code::OpFailed, "it gave {} where HUGR has {}", shown(object), to_string(type));
    if (opaque->owner != owner) fail(Code::OpFailed, "it used a {} of another shot", to_string(type));
    if (opaque->is_spent) fail(Code::OpFailed, "it used a {} that it had given away", to_string(type));
    return *opaque;
}

Word keep_object(HugrunCall& call, nb::handle object, nb::handle clean_up) {
    Word handle = 0;
    check(call.keep(&call, new Kept{nb::borrow(object), nb::borrow(clean_up)}, destroy_kept, &handle));
    return handle;
}

nb::handle find_object(HugrunCall& call, Word handle) { return find_kept(call, handle).object; }

Converter::Converter(const Type& type, const ObjectTypes& objects, const HugrunUse* use) : type_(type) {
    const auto add_part = [&](const Type& part) { return parts_.emplace_back(part, objects, use).words_; };
    const std::string_view name = type.is(Form::Opaque) ? type.text() : "";
    if (type == types::boolean() || name == "tket.bool.bool") {
        kind_ = Kind::Bool;
    } else if (type == types::usize() || types::log_width(type)) {
        kind_ = Kind::Integer;
        spare_ = 64 - (1U << types::log_width(type).value_or(6));
    } else if (type == types::float64() || name == "tket.rotation.rotation") {
        kind_ = Kind::Real;
    } else if (type == types::string()) {
        kind_ = Kind::String;
    } else if (modules::is_array(type)) {
        kind_ = Kind::Array;
        words_ = type[0].number() * add_part(type[1]);
    } else if (modules::is_tuple(type)) {
        kind_ = Kind::Tuple;
        words_ = 0;
        for (const Type& field : type[0].items()) words_ += add_part(field);
    } else if (type.is(Form::Sum) && !type.items().empty()) {
        kind_ = Kind::Sum;
        for (const Term& variant : type.items()) words_ += add_part(Term::sum({variant}));
        if (parts_.size() != 2 || !parts_[0].parts_.empty()) return;
        Converter payload = parts_[1].parts_.size() == 1 ? parts_[1].parts_[0] : parts_[1];
        // None could not tell the inner option from the outer.
        if (payload.kind_ == Kind::Option) return;
        kind_ = Kind::Option;
        parts_ = {std::move(payload)};
    } else if (const auto own = objects.find(name); own != objects.end()) {
        kind_ = Kind::Object;
        clean_up_ = own->second;
    } else {
        check(use->words(use, plugins::ExportedTerms()(type), &words_));
    }
}

nb::object Converter::read(Cursor& cursor) const {
    switch (kind_) {
        case Kind::Bool: return nb::bool_(cursor.take() != 0);
        case Kind::Integer:
            if (type_ == types::usize()) return nb::int_(cursor.take());
            return nb::int_(static_cast<std::int64_t>(cursor.take() << spare_) >> spare_);
        case Kind::Real: return nb::float_(std::bit_cast<double>(cursor.take()));
        case Kind::String: return to_str(plugins::view_of(cursor.call->string(cursor.call, cursor.take())));
        case Kind::Array: {
            nb::list elements;
            for (std::uint64_t i = 0; i < type_[0].number(); ++i) elements.append(parts_[0].read(cursor));
            return elements;
        }
        case Kind::Tuple: {
            nb::list fields;
            for (const Converter& field : parts_) fields.append(field.read(cursor));
            return nb::tuple(fields);
        }
        case Kind::Option:
            if (cursor.take() != 0) return parts_[0].read(cursor);
            cursor.in += parts_[0].words_ * cursor.stride;
            return nb::none();
        case Kind::Sum: return read_sum(cursor);
        case Kind::Object: {
            const Word handle = cursor.take();
            Kept& kept = find_kept(*cursor.call, handle);
            nb::object object = kept.object;
            if (type_.is_copyable()) return object;
            kept.clean_up = nb::none();
            check(cursor.call->release(cursor.call, handle));
            return object;
        }
        case Kind::Opaque: break;
    }
    Opaque opaque{type_, std::vector<Word>(words_), cursor.owner};
    for (Word& word : opaque.words) word = cursor.take();
    return nb::cast(std::move(opaque));
}

nb::object Converter::read_sum(Cursor& cursor) const {
    const Word tag = cursor.take();
    nb::object value = nb::make_tuple(tag);
    for (const Converter& variant : parts_) {
        if (&variant == &parts_[tag]) {
            value = value + variant.read(cursor);
        } else {
            cursor.in += variant.words_ * cursor.stride;
        }
    }
    return value;
}

void Converter::refuse(nb::handle value, std::string_view hint) const {
    PyErr_Clear();
    fail(Code::OpFailed, "it gave {} where HUGR has {}{}", shown(value), to_string(type_), hint);
}

/// Accepts an integer that fits the width either as signed or as unsigned.
Word Converter::integer(nb::handle value) const {
    const nb::object whole = nb::steal(PyNumber_Index(value.ptr()));
    if (!whole) refuse(value);
    const Word mask = ~Word{0} >> spare_;
    if (Word word = 0; nb::try_cast(whole, word) && word <= mask) return word;
    std::int64_t negative = 0;
    if (!nb::try_cast(whole, negative) || negative >> (63 - spare_) != -1 || type_ == types::usize())
        refuse(value, ", which cannot hold it");
    return static_cast<Word>(negative) & mask;
}

/// Returns a copy of the items, since converting an item may run code that changes a list.
nb::tuple Converter::items(nb::handle value, std::size_t count) const {
    if (PySequence_Check(value.ptr()) == 0) refuse(value);
    nb::tuple all = nb::steal<nb::tuple>(PySequence_Tuple(value.ptr()));
    if (!all.is_valid() || all.size() != count) refuse(value);
    return all;
}

void Converter::write(Cursor& cursor, nb::handle value) const {
    switch (kind_) {
        case Kind::Bool: {
            // NumPy's bools equal Python's, and so do 0 and 1.
            const int is_true = PyObject_RichCompareBool(value.ptr(), Py_True, Py_EQ);
            if (is_true < 0 || (is_true == 0 && PyObject_RichCompareBool(value.ptr(), Py_False, Py_EQ) != 1))
                refuse(value);
            return cursor.put(is_true);
        }
        case Kind::Integer: return cursor.put(integer(value));
        case Kind::Real: {
            const double real = PyFloat_AsDouble(value.ptr());
            if (real == -1 && PyErr_Occurred() != nullptr) refuse(value);
            return cursor.put(std::bit_cast<Word>(real));
        }
        case Kind::String: {
            Py_ssize_t size = 0;
            const char* const text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
            if (text == nullptr) refuse(value);
            Word word = 0;
            check(cursor.call->add_string(cursor.call, {text, static_cast<std::size_t>(size)}, &word));
            return cursor.put(word);
        }
        case Kind::Array:
            for (const nb::handle element : items(value, type_[0].number())) parts_[0].write(cursor, element);
            return;
        case Kind::Tuple: {
            if (parts_.empty() && value.is_none()) return;
            const nb::tuple fields = items(value, parts_.size());
            for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].write(cursor, fields[i]);
            return;
        }
        case Kind::Option:
            cursor.put(value.is_none() ? 0 : 1);
            if (!value.is_none()) return parts_[0].write(cursor, value);
            for (std::size_t i = 1; i < words_; ++i) cursor.put(0);
            return;
        case Kind::Sum: return write_sum(cursor, value);
        case Kind::Object:
            if (value.is_none()) refuse(value);
            return cursor.put(keep_object(*cursor.call, value, *clean_up_));
        case Kind::Opaque: break;
    }
    Opaque& opaque = Opaque::of(value, type_, cursor.owner);
    opaque.is_spent = !type_.is_copyable();
    for (const Word word : opaque.words) cursor.put(word);
}

void Converter::write_sum(Cursor& cursor, nb::handle value) const {
    std::size_t tag = 0;
    if (!nb::isinstance<nb::tuple>(value) || nb::len(value) == 0 || !nb::try_cast(value[0], tag) ||
        tag >= parts_.size() || nb::len(value) != 1 + parts_[tag].parts_.size()) {
        refuse(value, ", which is a tuple of a tag and that variant's fields");
    }
    cursor.put(tag);
    for (const Converter& variant : parts_) {
        if (&variant == &parts_[tag]) {
            for (std::size_t i = 0; i < variant.parts_.size(); ++i)
                variant.parts_[i].write(cursor, value[i + 1]);
        } else {
            for (std::size_t i = 0; i < variant.words_; ++i) cursor.put(0);
        }
    }
}

void Converter::write_results(Cursor& cursor, nb::handle value) const {
    if (parts_.empty() && !value.is_none())
        fail(Code::OpFailed, "it gave {} where no result is expected", shown(value));
    (parts_.size() == 1 ? parts_[0] : *this).write(cursor, value);
}

}  // namespace hugrun::python
