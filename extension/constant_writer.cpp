#include "extension/constant_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "extension/base64.hpp"
#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/sequence_constants.hpp"

namespace hugrun {
namespace {

std::string json_real(std::uint64_t bits) {
    const auto value = std::bit_cast<double>(bits);
    if (!std::isfinite(value)) fail(Code::Unsupported, "JSON cannot hold the number {}", value);
    std::string text = fmt::format("{}", value);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// With no text to fill it only measures, and then visits each shared part once.
class JsonWriter {
  public:
    JsonWriter(const TypeVersions& versions, std::uint64_t max_bytes, std::string* text)
        : versions_(versions), max_bytes_(max_bytes), text_(text) {}

    void extension_constant(const Constant& constant) {
        switch (constant.kind()) {
            case Constant::Kind::Integer:
                return put(fmt::format(R"({{"c":"ConstInt","v":{{"log_width":{},"value":{}}}}})",
                                       constant.type()[0].number(), constant.number()));
            case Constant::Kind::Float:
                return put(R"({"c":"ConstF64","v":{"value":)", json_real(constant.number()), "}}");
            case Constant::Kind::Usize:
                return put(R"({"c":"ConstUsize","v":)", std::to_string(constant.number()), "}");
            case Constant::Kind::String:
                return put(R"({"c":"ConstString","v":)", json_quoted(constant.text()), "}");
            case Constant::Kind::Sequence: return sequence(constant);
            default:
                if (constant.name().empty()) return put(constant.text());
                put(R"({"c":)", json_quoted(constant.name()), R"(,"v":)", constant.text(), "}");
        }
    }

  private:
    template <class... Texts>
    void put(const Texts&... texts) {
        for (const std::string_view text : {std::string_view(texts)...}) {
            grow(text.size());
            if (text_ != nullptr) *text_ += text;
        }
    }

    void grow(std::uint64_t bytes) {
        if (bytes > max_bytes_ - size_) {
            fail(Code::LimitExceeded,
                 "as JSON, which cannot share parts, a constant passes the limit of {} bytes", max_bytes_);
        }
        size_ += bytes;
    }

    template <class Sizes, class Write>
    void shared(Sizes& sizes, const typename Sizes::key_type& part, Write write) {
        if (text_ != nullptr) return write();
        if (const auto known = sizes.find(part); known != sizes.end()) return grow(known->second);
        const std::uint64_t before = size_;
        write();
        sizes[part] = size_ - before;
    }

    template <class Item>
    void array(std::span<const Item> items, void (JsonWriter::*write)(const Item&)) {
        put("[");
        for (const Item& item : items) {
            if (&item != items.data()) put(",");
            (this->*write)(item);
        }
        put("]");
    }

    void sequence(const Constant& constant) {
        const auto* row =
            std::ranges::find(kSequenceConstants, constant.type().text(), &SequenceConstant::type);
        if (row == std::end(kSequenceConstants)) {
            fail(Code::Unsupported, "no format has constants that list the items of a {}",
                 to_string(constant.type()));
        }
        const bool is_list = row->name == "ListValue";
        const bool is_static = row->name == "StaticArrayValue";
        put(R"({"c":")", row->name, R"(","v":)");
        if (is_static) put(R"({"name":)", json_quoted(constant.name()), R"(,"value":)");
        put(is_list ? "[" : R"({"values":)");
        array(constant.items(), &JsonWriter::value);
        put(is_list ? "," : R"(,"typ":)");
        type(constant.type().items().back());
        put(is_list ? "]}" : is_static ? "}}}" : "}}");
    }

    void value(const Constant& constant) {
        shared(value_sizes_, constant.identity(), [&] {
            const bool is_sum = constant.kind() == Constant::Kind::Sum;
            put(is_sum ? R"({"v":"Sum","typ":)" : R"({"v":"Extension","typ":)");
            type(constant.type());
            if (is_sum) {
                put(R"(,"tag":)", std::to_string(constant.number()), R"(,"vs":)");
                array(constant.items(), &JsonWriter::value);
            } else {
                put(R"(,"value":)");
                extension_constant(constant);
            }
            put("}");
        });
    }

    void row(const Term& types) {
        shared(row_sizes_, types, [&] { array(types.items(), &JsonWriter::type); });
    }

    void type(const Type& type) {
        shared(type_sizes_, type, [&] { spell_type(type); });
    }

    void argument(const Term& term) {
        shared(argument_sizes_, term, [&] { spell_argument(term); });
    }

    /// The types of constants have no variables.
    void spell_type(const Type& type) {
        if (type.is(Form::Opaque)) return opaque(type);
        if (type.is(Form::Function)) {
            put(R"({"t":"G","input":)");
            row(type[0]);
            put(R"(,"output":)");
            row(type[1]);
        } else if (type.items().size() <= 255 && type == types::unit_sum(type.items().size())) {
            put(R"({"t":"Sum","s":"Unit","size":)", std::to_string(type.items().size()));
        } else {
            put(R"({"t":"Sum","s":"General","rows":)");
            array(type.items(), &JsonWriter::row);
        }
        put("}");
    }

    void opaque(const Type& type) {
        if (type == types::qubit()) return put(R"({"t":"Q"})");
        if (type == types::usize()) return put(R"({"t":"I"})");
        put(R"({"t":"Opaque","extension":)", json_quoted(extension_of(type.text())));
        if (const auto version = versions_(type.text()))
            put(R"(,"extension_version":")", to_string(*version), "\"");
        put(R"(,"id":)", json_quoted(unqualified(type.text())), R"(,"args":)");
        array(type.items(), &JsonWriter::argument);
        put(R"(,"bound":")", type.is_copyable() ? "C" : "A", "\"}");
    }

    void spell_argument(const Term& term) {
        switch (term.form()) {
            case Form::Nat: return put(R"({"tya":"BoundedNat","n":)", std::to_string(term.number()), "}");
            case Form::Float: return put(R"({"tya":"Float","value":)", json_real(term.number()), "}");
            case Form::String: return put(R"({"tya":"String","arg":)", json_quoted(term.text()), "}");
            case Form::Bytes: return put(R"({"tya":"Bytes","value":")", encode_base64(term.text()), "\"}");
            case Form::List:
            case Form::Tuple:
                put(R"({"tya":")", term.is(Form::List) ? "List" : "Tuple", R"(","elems":)");
                array(term.items(), &JsonWriter::argument);
                return put("}");
            default:
                if (!term.is_type())
                    fail(Code::Unsupported, "a constant's type has a kind, {}, as an argument",
                         to_string(term));
                put(R"({"tya":"Type","ty":)");
                type(term);
                put("}");
        }
    }

    const TypeVersions& versions_;
    std::uint64_t max_bytes_;
    std::string* text_;
    std::uint64_t size_ = 0;
    std::unordered_map<const void*, std::uint64_t> value_sizes_;
    std::unordered_map<Term, std::uint64_t> row_sizes_;
    std::unordered_map<Term, std::uint64_t> type_sizes_;
    std::unordered_map<Term, std::uint64_t> argument_sizes_;
};

}  // namespace

std::string extension_constant_json(const Constant& constant, const TypeVersions& versions,
                                    std::uint64_t max_bytes) {
    std::string text;
    JsonWriter(versions, max_bytes, nullptr).extension_constant(constant);
    JsonWriter(versions, max_bytes, &text).extension_constant(constant);
    json_extent(text);  // Throws if it is nested too deep to be read again.
    return text;
}

}  // namespace hugrun
