#pragma once

#include <string>
#include <string_view>

#include "graph/io/model.hpp"
#include "hugrun/extension/error.hpp"

namespace hugrun {

struct Token {
    enum class Kind : std::uint8_t {
        Open,
        Close,
        OpenList,
        CloseList,
        Splice,
        Wildcard,
        Link,
        Variable,
        Word,  // A keyword or a symbol's name.
        RawName,
        Version,
        String,
        Nat,
        Float,
        End,
        Unknown,
    };

    Kind kind = Kind::End;
    /// This is the token as it is written, with any sigil or quotes.
    std::string_view text;
};

/// Splits the text form into tokens, and looks two ahead. Its errors start with a line and a column.
class TextLexer {
  public:
    /// Reads from the offset `start`. What lies before it only counts towards positions.
    TextLexer(std::string_view text, std::size_t start);

    const Token& peek() const { return first_; }
    bool at(Token::Kind kind) const { return first_.kind == kind; }
    /// The word after the parenthesis that comes next; empty if something else does.
    std::string_view opening_word() const {
        return at(Token::Kind::Open) && second_.kind == Token::Kind::Word ? second_.text : std::string_view();
    }

    Token take();
    bool accept(Token::Kind kind);
    /// Takes `(keyword`, if that comes next.
    bool accept_opening(std::string_view keyword);
    /// `what` describes the token for the error.
    Token expect(Token::Kind kind, std::string_view what);

    /// These take a token of their kind and give its meaning. A name is a `Word` or a `RawName`.
    std::string_view name();
    std::optional<Version> optional_version();
    std::string string();
    std::uint64_t nat();
    double real();

    /// Quick when it is asked for tokens in their order.
    model::Position position(const Token& token);
    [[noreturn]] void reject(const Token& token, std::string_view problem, Code code = Code::CorruptPayload);
    [[noreturn]] void expected(std::string_view what);

  private:
    Token scan();

    std::string_view text_;
    std::string_view rest_;
    Token first_;
    Token second_;
    const char* counted_to_;
    model::Position counted_ = {1, 1};
};

/// Whether a symbol's name can be written as a `Word`.
bool is_bare_name(std::string_view name);

}  // namespace hugrun
