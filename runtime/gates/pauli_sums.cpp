#include "runtime/gates/pauli_sums.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <map>
#include <optional>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;

/// A coefficient times some Paulis, in the order in which they were written. A qubit may come up again.
struct Product {
    Complex coefficient;
    PauliString factors = {};
};

using Sum = std::vector<Product>;

/// Multiplies the factors on each qubit together, which leaves them in order of qubit.
void simplify(Product& product) {
    std::ranges::stable_sort(product.factors, {}, &PauliString::value_type::first);
    PauliString merged;
    for (const auto& [qubit, right] : product.factors) {
        if (merged.empty() || merged.back().first != qubit) {
            merged.emplace_back(qubit, right);
            continue;
        }
        const Pauli left = merged.back().second;
        merged.pop_back();
        if (left == right) continue;
        // X Y = i Z, Y Z = i X and Z X = i Y.
        const bool is_cyclic = right == (left == Pauli::X   ? Pauli::Y
                                         : left == Pauli::Y ? Pauli::Z
                                                            : Pauli::X);
        product.coefficient *= Complex(0, is_cyclic ? 1 : -1);
        merged.emplace_back(qubit, pauli_of(has_x(left) != has_x(right), has_z(left) != has_z(right)));
    }
    product.factors = std::move(merged);
}

/// A recursive descent over this grammar, in which spaces may come between any two symbols:
///
///     sum     = product, { sign, product }
///     product = { sign }, factor, { "*" { sign } factor | "/" number | Pauli | bracket }
///     factor  = number | Pauli | bracket
class Parser {
  public:
    Parser(std::string_view text, Qubit qubits) : text_(text), qubits_(qubits) {}

    Sum whole() {
        take_here("\ufeff");
        Sum all = sum();
        if (skip_spaces(); at_ < text_.size()) refuse("expected +, - or *");
        return all;
    }

  private:
    static constexpr int kDeepest = 100;
    /// Multiplying brackets out may copy this many terms and Paulis in all.
    static constexpr std::size_t kMostCopied = 10'000'000;

    [[noreturn]] void refuse(std::string_view problem) const {
        if (at_ == text_.size()) fail(Code::InvalidOption, "{} at its end", problem);
        const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
        std::size_t end = std::min(at_ + 20, text_.size());
        while (end < text_.size() && !starts_character(text_[end])) ++end;
        fail(Code::InvalidOption, "{} at character {}, '{}'", problem,
             1 + std::ranges::count_if(text_.substr(0, at_), starts_character),
             printable(text_.substr(at_, end - at_)));
    }

    bool is_at(std::string_view characters) const {
        return at_ < text_.size() && characters.find(text_[at_]) != std::string_view::npos;
    }

    bool is_at_start_of_line() const {
        const std::size_t before = text_.substr(0, at_).find_last_not_of(" \t");
        return before != std::string_view::npos && (text_[before] == '\n' || text_[before] == '\r');
    }

    bool take_here(std::string_view token) {
        const bool is_here = text_.substr(at_).starts_with(token);
        at_ += is_here ? token.size() : 0;
        return is_here;
    }

    /// Text that was copied from a page may have no-break spaces, and its own signs for minus and times.
    void skip_spaces() {
        while (take_here(" ") || take_here("\n") || take_here("\t") || take_here("\r") ||
               take_here("\u00a0")) {
        }
    }

    bool take_any(std::initializer_list<std::string_view> tokens) {
        skip_spaces();
        return std::ranges::any_of(tokens, [&](std::string_view token) { return take_here(token); });
    }

    /// Reads any signs. Returns their product, or nothing if there are none.
    std::optional<double> signs() {
        std::optional<double> sign;
        for (;;) {
            const bool is_minus = take_any({"-", "\u2212", "\u2013"});
            if (!is_minus && !take_any({"+"})) return sign;
            sign = sign.value_or(1) * (is_minus ? -1 : 1);
        }
    }

    Sum sum() {
        Sum all;
        for (std::optional<double> sign = signs().value_or(1); sign; sign = signs())
            std::ranges::move(product(*sign), std::back_inserter(all));
        return all;
    }

    Sum product(double sign) {
        Sum all = {{sign}};
        multiply(all, factor());
        for (;;) {
            if (take_any({"*", "@", "\u00b7", "\u00d7", "\u2297"})) {
                multiply(all, {{signs().value_or(1)}});
                multiply(all, factor());
            } else if (take_any({"/"})) {
                skip_spaces();
                multiply(all, {{1.0 / number()}});
            } else if (is_at("IXYZixyz([")) {
                if (is_at_start_of_line())
                    refuse("a new line may be a new term or not, so start it with +, - or *,");
                multiply(all, factor());
            } else {
                return all;
            }
        }
    }

    void multiply(Sum& left, const Sum& right) {
        const auto extend = [&](Product& term, const Product& by) {
            term.coefficient *= by.coefficient;
            term.factors.insert(term.factors.end(), by.factors.begin(), by.factors.end());
        };
        const auto charge = [&](std::size_t count) {
            if ((copied_ += count) > kMostCopied) refuse("its brackets multiply out to too many terms");
        };
        if (right.size() == 1) {
            charge((left.size() - 1) * (1 + right[0].factors.size()));
            for (Product& term : left) extend(term, right[0]);
            return;
        }
        Sum all;
        for (const Product& term : left) {
            for (const Product& by : right) {
                charge(1 + term.factors.size() + by.factors.size());
                extend(all.emplace_back(term), by);
            }
        }
        left = std::move(all);
    }

    Sum factor() {
        skip_spaces();
        if (is_at("IXYZixyz")) return {pauli()};
        if (!is_at("([")) return {{number()}};
        const std::string_view closing = text_[at_++] == '(' ? ")" : "]";
        // OpenFermion writes the identity as empty brackets.
        if (closing == "]" && take_any({"]"})) return {{1}};
        if (++depth_ > kDeepest) refuse("its brackets are nested too deeply");
        Sum inner = sum();
        --depth_;
        if (!take_any({closing})) refuse(fmt::format("expected +, -, * or {}", closing));
        // A complex number is written as a sum, and should not double the terms that it multiplies.
        if (!std::ranges::all_of(inner, &PauliString::empty, &Product::factors)) return inner;
        for (std::size_t i = 1; i < inner.size(); ++i) inner[0].coefficient += inner[i].coefficient;
        return {inner[0]};
    }

    Complex number() {
        if (!is_at("0123456789.")) refuse("expected a number, a Pauli such as Z0, or a bracket");
        double value = 0;
        const auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), value);
        if (error != std::errc{}) refuse("expected a number in the range of a double");
        at_ = end - text_.begin();
        if (is_at(",")) refuse("a number takes a decimal point and no comma");
        if (is_at("i")) refuse("an imaginary number ends with j");
        return take_here("j") ? Complex(0, value) : value;
    }

    /// Reads `Z3`, `Z_3`, `Z(3)`, `Z[3]` or `Z_{3}`. The identity needs no index.
    Product pauli() {
        const std::size_t start = at_;
        const auto letter = static_cast<Pauli>(std::string_view("IXZYixzy").find(text_[at_++]) % 4);
        take_here("_");
        const std::string_view closing = take_here("(")   ? ")"
                                         : take_here("[") ? "]"
                                         : take_here("{") ? "}"
                                                          : "";
        Qubit qubit = 0;
        const auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), qubit);
        const bool has_index = error != std::errc::invalid_argument;
        if (!has_index && letter == Pauli::I && at_ == start + 1) {
            if (text_[start] == 'I') return {1};
            at_ = start;
            refuse("write I for the identity or 1j for the imaginary unit, since i may be either,");
        }
        at_ = end - text_.begin();
        const bool is_whole = has_index && take_here(closing);
        if (!is_whole || error != std::errc{} || qubit >= qubits_) {
            at_ = start;
            refuse(is_whole ? fmt::format("the state has {}, numbered from 0, so the index is too high",
                                          counted(qubits_, "qubit"))
                            : "expected the index of a qubit right after each Pauli, as in Z0*Z1,");
        }
        return letter == Pauli::I ? Product{1} : Product{1, {{qubit, letter}}};
    }

    std::string_view text_;
    Qubit qubits_;
    std::size_t at_ = 0;
    int depth_ = 0;
    std::size_t copied_ = 0;
};

std::string to_string(const PauliString& paulis) {
    std::string text;
    for (const auto& [qubit, pauli] : paulis)
        text += fmt::format("{}{}{}", text.empty() ? "" : "*", letter_of(pauli), qubit);
    return text.empty() ? "the identity" : printable(text);
}

}  // namespace

PauliSum read_pauli_sum(std::string_view text, Qubit qubits) {
    std::map<PauliString, Complex> gathered;
    double largest = 0;
    for (Product& product : Parser(text, qubits).whole()) {
        simplify(product);
        largest = std::max(largest, std::abs(product.coefficient));
        gathered[std::move(product.factors)] += product.coefficient;
    }
    PauliSum sum;
    for (const auto& [paulis, coefficient] : gathered) {
        if (!std::isfinite(std::abs(coefficient)))
            fail(Code::InvalidOption, "the coefficient of {} is not finite", to_string(paulis));
        // Operators from chemistry packages have imaginary parts that are only rounding.
        if (std::abs(coefficient.imag()) > 1e-10 * largest) {
            fail(Code::InvalidOption, "it is not Hermitian, since {} has the coefficient {}{:+}j",
                 to_string(paulis), coefficient.real() + 0.0, coefficient.imag());
        }
        if (coefficient.real() != 0) sum.push_back({coefficient.real(), paulis});
    }
    return sum;
}

}  // namespace hugrun::quantum
