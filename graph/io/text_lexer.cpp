#include "graph/io/text_lexer.hpp"

#include <algorithm>
#include <charconv>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/contrib/unescape.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>

#include "extension/fail.hpp"
#include "graph/io/utf8.hpp"

namespace hugrun {
namespace {

using Kind = Token::Kind;

// The grammar covers tokens alone. Nesting is left to the reader, whose stack is on the heap.
namespace grammar {
using namespace tao::pegtl;

struct Gap : star<sor<one<' ', '\n', '\r', '\t'>, seq<one<';'>, star<not_one<'\n', '\r'>>>>> {};
struct NameCharacter : sor<identifier_other, one<'-'>> {};
struct Identifier : seq<sor<identifier_first, one<'-'>>, star<NameCharacter>> {};
struct Word : list<Identifier, one<'.'>> {};
struct Digits : plus<digit> {};
struct Sign : opt<one<'+', '-'>> {};
struct Exponent : seq<one<'e', 'E'>, Sign, Digits> {};
struct Float : seq<Sign, Digits, sor<seq<one<'.'>, Digits, opt<Exponent>>, Exponent>, not_at<NameCharacter>> {
};

template <Kind kKind, class... Rules>
struct Lexeme : seq<Rules...> {};

struct AnyToken
    : sor<Lexeme<Kind::Open, one<'('>>, Lexeme<Kind::Close, one<')'>>, Lexeme<Kind::OpenList, one<'['>>,
          Lexeme<Kind::CloseList, one<']'>>, Lexeme<Kind::Link, one<'%'>, star<NameCharacter>>,
          Lexeme<Kind::Float, Float>, Lexeme<Kind::Nat, Digits, not_at<NameCharacter>>,
          Lexeme<Kind::RawName, one<'r'>, plus<one<'#'>>, one<'"'>>,
          Lexeme<Kind::Wildcard, one<'_'>, not_at<NameCharacter>, not_at<one<'.'>, Identifier>>,
          Lexeme<Kind::Word, Word>, Lexeme<Kind::Variable, one<'?'>, Identifier>,
          Lexeme<Kind::Version, one<'@'>, Digits, one<'.'>, Digits, one<'.'>, Digits>,
          Lexeme<Kind::String, one<'"'>, star<sor<not_one<'"', '\\'>, seq<one<'\\'>, any>>>, one<'"'>>,
          Lexeme<Kind::Splice, ellipsis>, Lexeme<Kind::End, eof>,
          Lexeme<Kind::Unknown, any, star<not_one<' ', '\n', '\r', '\t', '(', ')', '[', ']'>>>> {};

template <class Rule>
struct Classify : nothing<Rule> {};

template <Kind kKind, class... Rules>
struct Classify<Lexeme<kKind, Rules...>> {
    template <class Match>
    static void apply(const Match& match, Token& token) {
        token = {kKind, match.string_view()};
    }
};

struct Verbatim : plus<not_one<'\\'>> {};
struct Escaped : one<'"', '\\', 'n', 'r', 't'> {};
struct CodePoint : plus<xdigit> {};
struct StringBody
    : star<sor<Verbatim, seq<one<'\\'>, sor<Escaped, seq<string<'u', '{'>, CodePoint, one<'}'>>>>>> {};

template <class Rule>
struct Unescape : nothing<Rule> {};
template <>
struct Unescape<Verbatim> : unescape::append_all {};
template <>
struct Unescape<Escaped> : unescape::unescape_c<Escaped, '"', '\\', '\n', '\r', '\t'> {};
template <>
struct Unescape<CodePoint> {
    template <class Match>
    static bool apply(const Match& match, std::string& text) {
        unsigned code = 0;
        return std::from_chars(match.begin(), match.end(), code, 16).ec == std::errc{} &&
               unescape::utf8_append_utf32(text, code);
    }
};

/// The length of the start of `text` that the rule matches.
template <class Rule, template <class...> class Action = nothing, class... States>
std::size_t match_length(std::string_view text, States&... states) {
    memory_input<tracking_mode::lazy, eol::lf, const char*> input(text.data(), text.size(), "");
    return parse<Rule, Action>(input, states...) ? text.size() - input.size() : 0;
}

}  // namespace grammar

bool is_keyword(std::string_view word) {
    constexpr std::string_view kKeywords[] = {
        "mod",    "hugr",      "bytes",       "tuple",         "list",
        "meta",   "signature", "public",      "dfg",           "private",
        "cfg",    "block",     "define-func", "declare-func",  "cond",
        "import", "tail-loop", "declare-ctr", "declare-alias", "declare-operation"};
    return std::ranges::find(kKeywords, word) != std::end(kKeywords);
}

}  // namespace

bool is_bare_name(std::string_view name) {
    // These have a meaning after a parenthesis, though they are not reserved.
    constexpr std::string_view kAmbiguous[] = {"_", "fn", "param", "where", "define-alias"};
    // Upstream's parser takes a name that starts like a wildcard, a number or one of these keywords for it.
    for (const std::string_view start : {"_.", "-", "public", "private", "tuple"}) {
        if (name.starts_with(start)) return false;
    }
    return !name.empty() && grammar::match_length<grammar::Word>(name) == name.size() && !is_keyword(name) &&
           std::ranges::find(kAmbiguous, name) == std::end(kAmbiguous);
}

TextLexer::TextLexer(std::string_view text, std::size_t start)
    : text_(text), rest_(text.substr(start)), counted_to_(text.data()) {
    if (const std::size_t sound = utf8_extent(rest_); sound < rest_.size()) {
        reject({Kind::Unknown, rest_.substr(sound)}, "the text is not UTF-8");
    }
    first_ = scan();
    second_ = scan();
}

Token TextLexer::scan() {
    Token token;
    rest_.remove_prefix(grammar::match_length<grammar::Gap>(rest_));
    grammar::match_length<grammar::AnyToken, grammar::Classify>(rest_, token);
    if (token.kind == Kind::RawName) {
        const std::string closer = '"' + std::string(token.text.size() - 2, '#');
        const std::size_t end = rest_.find(closer, token.text.size());
        if (end == std::string_view::npos) reject(token, "this name is never closed");
        token.text = rest_.substr(0, end + closer.size());
    }
    if (token.kind == Kind::Unknown && token.text.front() == '"')
        reject(token, "this string is never closed");
    rest_.remove_prefix(token.text.size());
    return token;
}

Token TextLexer::take() { return std::exchange(first_, std::exchange(second_, scan())); }

bool TextLexer::accept(Kind kind) {
    if (!at(kind)) return false;
    take();
    return true;
}

bool TextLexer::accept_opening(std::string_view keyword) {
    return opening_word() == keyword && accept(Kind::Open) && accept(Kind::Word);
}

Token TextLexer::expect(Kind kind, std::string_view what) {
    if (!at(kind)) expected(what);
    return take();
}

std::string_view TextLexer::name() {
    if (at(Kind::Word) && is_keyword(first_.text)) {
        reject(first_, fmt::format("the keyword `{}` is out of place", first_.text));
    }
    if (at(Kind::Word)) return take().text;
    const std::string_view raw = expect(Kind::RawName, "a name").text;
    const std::size_t quote = raw.find('"');
    return raw.substr(quote + 1, raw.size() - 2 * quote - 1);
}

std::optional<Version> TextLexer::optional_version() {
    if (!at(Kind::Version)) return std::nullopt;
    const std::optional<Version> version = Version::parse(first_.text.substr(1));
    if (!version) reject(first_, "each part of a version must be below 2^32");
    take();
    return version;
}

std::string TextLexer::string() {
    const std::string_view quoted = expect(Kind::String, "a string").text;
    const std::string_view body = quoted.substr(1, quoted.size() - 2);
    std::string text;
    const std::size_t length = grammar::match_length<grammar::StringBody, grammar::Unescape>(body, text);
    if (length < body.size()) {
        reject({Kind::String, body.substr(length)},
               R"(a string's escapes are \", \\, \n, \r, \t and \u{HEX} of a Unicode character)");
    }
    return text;
}

std::uint64_t TextLexer::nat() {
    const Token token = expect(Kind::Nat, "a number");
    std::uint64_t value = 0;
    if (std::from_chars(token.text.data(), token.text.data() + token.text.size(), value).ec != std::errc{}) {
        reject(token, "a number must be below 2^64");
    }
    return value;
}

double TextLexer::real() {
    const Token token = expect(Kind::Float, "a float");
    const std::string_view digits = token.text.substr(token.text.front() == '+' ? 1 : 0);
    double value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
        reject(token, "this number is out of the range of a 64-bit float");
    }
    return value;
}

model::Position TextLexer::position(const Token& token) {
    if (token.text.data() < counted_to_) {
        counted_to_ = text_.data();
        counted_ = {1, 1};
    }
    for (; counted_to_ < token.text.data(); ++counted_to_) {
        if (*counted_to_ == '\n') {
            counted_ = {counted_.line + 1, 1};
        } else if ((*counted_to_ & 0xc0) != 0x80) {
            ++counted_.column;
        }
    }
    return counted_;
}

void TextLexer::reject(const Token& token, std::string_view problem, Code code) {
    fail(code, "{}: {}", to_string(position(token)), problem);
}

void TextLexer::expected(std::string_view what) {
    if (at(Kind::End)) reject(first_, fmt::format("expected {}, but the text ends", what));
    reject(first_,
           fmt::format("expected {}, found `{}{}`", what, printable(first_.text), printable(opening_word())));
}

}  // namespace hugrun
