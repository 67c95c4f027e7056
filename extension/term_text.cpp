#include <bit>

#include "extension/fail.hpp"
#include "hugrun/extension/term.hpp"

namespace hugrun {
namespace {

/// Stops at a fixed length, so a term that shares its parts never prints exponentially.
class Printer {
  public:
    void term(const Term& term) {
        switch (term.form()) {
            case Form::Sum: return sum(term);
            case Form::Function:
                items("(", term[0].items(), ") -> ");
                return items("(", term[1].items(), ")");
            case Form::Opaque: return opaque(term);
            case Form::Variable: return put(fmt::format("${}", term.number()));
            case Form::Nat: return put(fmt::format("{}", term.number()));
            case Form::Float: return put(fmt::format("{:#}", std::bit_cast<double>(term.number())));
            case Form::String: return put(fmt::format("\"{}\"", printable(term.text())));
            case Form::Bytes: return put(fmt::format("<{}>", counted(term.text().size(), "byte")));
            case Form::List: return items("[", term.items(), "]");
            case Form::Tuple: return items("(", term.items(), ")");
            case Form::Splice: return items("", term.items(), "...");
            case Form::TypeKind:
                return put(term.number() == static_cast<int>(Bound::Copyable) ? "copyable type" : "type");
            case Form::NatKind:
                return put(term.number() == 0 ? "nat" : fmt::format("nat below {}", term.number()));
            case Form::FloatKind: return put("float");
            case Form::StringKind: return put("string");
            case Form::BytesKind: return put("bytes");
            case Form::ListKind: return items("list of ", term.items(), "");
            case Form::TupleKind: return items("tuple of ", term.items(), "");
            case Form::ConstKind: return items("constant ", term.items(), "");
            case Form::StaticKind: return put("kind");
        }
    }

    void items(std::string_view open, std::span<const Term> terms, std::string_view close,
               std::string_view separator = ", ") {
        put(open);
        for (std::size_t i = 0; i < terms.size() && !full(); ++i) {
            if (i > 0) put(separator);
            term(terms[i]);
        }
        put(close);
    }

    std::string finish() { return full() ? text_ + "..." : text_; }

  private:
    static constexpr std::size_t kLongest = 400;

    bool full() const { return text_.size() > kLongest; }
    void put(std::string_view text) {
        if (!full()) text_ += text;
    }

    void sum(const Term& sum) {
        const std::span rows = sum.items();
        if (rows.size() == 1) return items("tuple[", rows[0].items(), "]");
        if (rows.size() != 2 || !rows[0].items().empty()) return items("sum(", rows, ")", " | ");
        if (rows[1].items().empty()) return put("bool");
        items("option[", rows[1].items(), "]");
    }

    void opaque(const Term& type) {
        std::string_view name = type.text();
        const std::span arguments = type.items();
        if (name == "arithmetic.int.types.int" && arguments.size() == 1 && arguments[0].is(Form::Nat) &&
            arguments[0].number() <= 6) {
            return put(fmt::format("int{}", 1 << arguments[0].number()));
        }
        // The standard types are known by their short names; tket's contexts are not distinct without theirs.
        if (name.starts_with("prelude.") || name.starts_with("arithmetic.") ||
            name.starts_with("collections.")) {
            name.remove_prefix(name.rfind('.') + 1);
        }
        put(printable(name));
        if (!arguments.empty()) items("[", arguments, "]");
    }

    std::string text_;
};

}  // namespace

std::string to_string(const Term& term) {
    Printer printer;
    printer.term(term);
    return printer.finish();
}

std::string to_string(std::span<const Term> row) {
    Printer printer;
    printer.items("(", row, ")");
    return printer.finish();
}

}  // namespace hugrun
