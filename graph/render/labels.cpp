#include "graph/render/labels.hpp"

#include <algorithm>
#include <bit>
#include <boost/locale/utf.hpp>
#include <cctype>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"

namespace hugrun::render {
namespace {

namespace utf = boost::locale::utf;

/// Controls, marks that reorder or break lines, and what XML forbids.
bool is_invisible(utf::code_point c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x200b && c <= 0x200f) ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x206f) || c == 0xfeff ||
           (c & 0xfffe) == 0xfffe;
}

std::string float_label(double value) {
    const std::string text = fmt::format("{:.6g}", value);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// Stops once there is more than a label can show, which also bounds its recursion.
class ConstantPrinter {
  public:
    static constexpr std::size_t kLongest = 48;

    void constant(const Constant& value) {
        switch (value.kind()) {
            case Constant::Kind::Sum: return sum(value);
            case Constant::Kind::Integer: return integer(value);
            case Constant::Kind::Float: return put(float_label(std::bit_cast<double>(value.number())));
            case Constant::Kind::Usize: return put(std::to_string(value.number()));
            case Constant::Kind::String: return quoted(value.text());
            case Constant::Kind::Sequence: return items("[", value.items(), "]");
            case Constant::Kind::Custom: return custom(value);
        }
    }

    std::string finish() const { return legible(text_, kLongest); }

  private:
    static constexpr std::size_t kMostBytes = 4 * kLongest + 4;

    void put(std::string_view text) { text_ += text.substr(0, kMostBytes); }
    void quoted(std::string_view text) {
        for (const std::string_view part : {std::string_view("\""), text, std::string_view("\"")}) put(part);
    }

    void items(std::string_view open, std::span<const Constant> values, std::string_view close) {
        put(open);
        for (std::size_t i = 0; i < values.size() && text_.size() < kMostBytes; ++i) {
            if (i > 0) put(", ");
            constant(values[i]);
        }
        put(close);
    }

    void sum(const Constant& value) {
        const bool is_tuple = value.type().items().size() == 1;
        const std::string variant = variant_label(value.type(), value.number());
        if (!is_tuple) put(std::isdigit(variant[0]) != 0 ? "tag " + variant : variant);
        if (is_tuple || !value.items().empty()) items("(", value.items(), ")");
    }

    /// Integers have no sign of their own. Wide ones with the top bit set are nearly always negative.
    void integer(const Constant& value) {
        const bool is_wide = types::log_width(value.type()) == 6;
        put(is_wide ? std::to_string(static_cast<std::int64_t>(value.number()))
                    : std::to_string(value.number()));
    }

    /// The values in the payload, without their keys.
    void custom(const Constant& value) {
        constexpr std::size_t kLongestPayload = 4096;
        const std::string_view name = value.name();
        put(name.starts_with("Const") && name.size() > 5 ? name.substr(5) : name);
        if (value.text().size() > kLongestPayload) return put("(…)");
        try {
            const JsonDocument document(value.text(), Code::InvalidConstant, "a constant");
            const JsonView root = document.root();
            if (!root.is_object()) return put("(" + root.dump() + ")");
            std::vector<std::string> fields;
            for (const auto& [key, field] : root.members()) {
                if (field.is_null()) continue;
                fields.push_back(key == "half_turns" ? float_label(field.real()) + "π" : field.dump());
            }
            put("(" + with_commas(fields) + ")");
        } catch (const Error&) {
            put("(…)");
        }
    }

    std::string text_;
};

/// Looks at no more than `budget` terms.
bool contains(const Term& term, const Term& wanted, int& budget) {
    if (term == wanted) return true;
    for (const Term& item : term.items()) {
        if (--budget < 0) return false;
        if (contains(item, wanted, budget)) return true;
    }
    return false;
}

/// The arguments that the types of the ports do not already show.
std::string telling_arguments(const Op& op) {
    constexpr std::size_t kMost = 8;
    std::vector<std::string> shown;
    for (const Term& argument : op.arguments().first(std::min(op.arguments().size(), kMost))) {
        int budget = 64;
        if (argument.is_type() || argument.is_row() || contains(op.signature().type(), argument, budget))
            continue;
        shown.push_back(argument.is(Form::String) ? '"' + std::string(argument.text().substr(0, 256)) + '"'
                                                  : to_string(argument));
    }
    return legible(with_commas(shown));
}

Item label_extension_op(const Op& op) {
    struct Family {
        std::string_view prefix;
        Role role;
        /// Whether an op's short name is enough.
        bool is_familiar;
    };
    constexpr Family kFamilies[] = {
        {"tket.quantum.", Role::Quantum, true},
        {"tket.qsystem.random.", Role::Classical, false},
        {"tket.qsystem.utils.", Role::Classical, false},
        {"tket.qsystem.", Role::Quantum, false},
        {"tket.measurement.", Role::Classical, true},
        {"tket.rotation.", Role::Classical, true},
        {"tket.result.", Role::Effect, true},
        {"tket.debug.", Role::Effect, true},
        {"tket.gpu.", Role::Call, false},
        {"tket.wasm.", Role::Call, false},
        {"prelude.panic", Role::Effect, true},
        {"prelude.exit", Role::Effect, true},
        {"prelude.", Role::Classical, true},
        {"logic.", Role::Classical, true},
        {"arithmetic.", Role::Classical, true},
        {"", Role::Classical, false},
    };
    const std::string_view name = std::string_view(op.name()).substr(0, 1024);
    const Family& family =
        *std::ranges::find_if(kFamilies, [&](const Family& row) { return name.starts_with(row.prefix); });
    Item item{.role = family.role, .title = legible(unqualified(name))};
    if (std::string arguments = telling_arguments(op); !arguments.empty())
        item.notes.push_back(std::move(arguments));
    if (!family.is_familiar) item.notes.push_back(legible(extension_of(name)));
    return item;
}

Item label_use(std::string_view verb, const Op& op, const Op* function) {
    const bool is_named = function != nullptr && !function->name().empty();
    Item item{.role = Role::Call,
              .title = fmt::format("{} {}", verb, is_named ? legible(function->name()) : "?")};
    if (!op.arguments().empty()) {
        const std::span shown = op.arguments().first(std::min<std::size_t>(op.arguments().size(), 32));
        item.notes.push_back(type_label(Term::list({shown.begin(), shown.end()})));
    }
    return item;
}

Item label_function(const Op& op) {
    const bool is_declared = op.kind() == OpKind::FuncDecl;
    const std::size_t parameters = op.scheme().parameters.size();
    Item item{.role = is_declared ? Role::Call : Role::Function,
              .title = (is_declared ? "declare " : "") + legible(op.name(), 64),
              .notes = {type_label(op.scheme().body.type())}};
    if (parameters > 0) item.notes.push_back("generic in " + counted(parameters, "parameter"));
    return item;
}

Item label_tag(const Op& op) {
    const Type& sum = op.signature().outputs()[0];
    return {.title = sum.items().size() == 1 ? "tuple" : "tag " + variant_label(sum, op.tag())};
}

}  // namespace

std::string legible(std::string_view text, std::size_t longest) {
    std::string result;
    const char* const end = text.data() + text.size();
    std::size_t count = 0;
    for (const char* next = text.data(); next != end;) {
        if (count >= longest) return result + "…";
        const char* const start = next;
        const utf::code_point c = utf::utf_traits<char>::decode(next, end);
        const bool is_broken = c == utf::illegal || c == utf::incomplete;
        if (!is_broken && !is_invisible(c)) {
            result.append(start, next);
            ++count;
            continue;
        }
        if (is_broken) next = start + 1;
        const std::string escape = is_broken || c < 0x80
                                       ? fmt::format("\\x{:02x}", static_cast<unsigned char>(*start))
                                       : fmt::format("\\u{:04x}", c);
        result += escape;
        count += escape.size();
    }
    return result;
}

std::string type_label(const Term& type) {
    const std::string full = to_string(type);
    std::string text;
    std::size_t word = 0;  // Where the name at the end of `text` starts.
    bool is_quoted = false;
    const auto is_letter = [](char c) {
        return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_';
    };
    for (std::size_t i = 0; i < full.size(); ++i) {
        is_quoted ^= full[i] == '"';
        if (full[i] == '.' && !is_quoted && word < text.size() && is_letter(full[i + 1])) {
            text.resize(word);
            continue;
        }
        text += full[i];
        if (!is_letter(full[i]) && std::isdigit(static_cast<unsigned char>(full[i])) == 0) word = text.size();
    }
    return legible(text, type.is(Form::Function) ? 72 : 36);
}

std::string constant_label(const Constant& constant) {
    ConstantPrinter printer;
    printer.constant(constant);
    return printer.finish();
}

std::string variant_label(const Type& sum, std::size_t tag) {
    if (sum.items().size() != 2 || tag > 1 || !sum[0].items().empty()) return std::to_string(tag);
    if (sum[1].items().empty()) return tag == 1 ? "true" : "false";
    return tag == 1 ? "some" : "none";
}

Item label_op(const Op& op, const Op* source) {
    switch (op.kind()) {
        case OpKind::Module: return {.role = Role::Module, .title = "Module"};
        case OpKind::FuncDefn:
        case OpKind::FuncDecl: return label_function(op);
        case OpKind::AliasDefn:
        case OpKind::AliasDecl:
            return {.title = "alias " + legible(op.name()), .notes = {type_label(op.arguments()[0])}};
        case OpKind::Const: return {.role = Role::Constant, .title = "const " + constant_label(op.value())};
        case OpKind::LoadConstant:
            return {
                .role = Role::Constant,
                .title = source != nullptr && source->value() ? constant_label(source->value()) : "load ?"};
        case OpKind::Call: return label_use("call", op, source);
        case OpKind::LoadFunction: return label_use("load", op, source);
        case OpKind::CallIndirect: return {.role = Role::Call, .title = "call indirect"};
        case OpKind::Tag: return label_tag(op);
        case OpKind::Input: return {.role = Role::Boundary, .title = "in"};
        case OpKind::Output: return {.role = Role::Boundary, .title = "out"};
        case OpKind::ExitBlock: return {.role = Role::Boundary, .title = "exit"};
        case OpKind::Case: return {.role = Role::Branch, .title = "Case"};
        case OpKind::Block: return {.role = Role::Branch, .title = "Block"};
        case OpKind::Extension: return label_extension_op(op);
        default: return {.role = Role::Region, .title = std::string(to_string(op.kind()))};
    }
}

}  // namespace hugrun::render
