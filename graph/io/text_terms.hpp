#pragma once

#include <map>
#include <unordered_map>

#include "graph/io/model_builder.hpp"
#include "graph/io/text_lexer.hpp"

namespace hugrun {

/// Reads the terms of one module of the text form, and resolves the names in them.
class TextTermReader {
  public:
    TextTermReader(TextLexer& lexer, model::Builder& builder) : lexer_(lexer), builder_(builder) {}

    model::Id term() { return term(0); }

    /// Reads the name of a symbol that `node`, a child of `region`, introduces.
    model::Symbol declare(model::Id node, model::Id region);
    /// Reads a symbol's parameters, constraints and signature. Its parameters are then the only variables,
    /// until `leave_symbol`.
    void enter_symbol(model::Id node, model::Symbol& symbol);
    void leave_symbol() { scopes_.pop_back(); }

    /// A symbol may be used before it is declared, so applications get their nodes only now. Names that
    /// nothing declares are imported.
    void resolve();

  private:
    using Name = std::pair<std::string_view, std::optional<Version>>;
    struct Declaration {
        model::Id node;
        model::Id region;
    };
    struct Scope {
        model::Id node;
        std::unordered_map<std::string_view, std::size_t> variables;
    };

    model::Id term(std::size_t depth);
    model::Id parenthesised(std::size_t depth);
    model::Id compound(model::Term head, Token::Kind closer, std::size_t depth);
    model::Id variable();
    model::Id reference();

    TextLexer& lexer_;
    model::Builder& builder_;
    std::map<Name, Declaration> declarations_;
    std::vector<Name> references_;
    model::IdSet reference_ids_;
    std::vector<Scope> scopes_;
    std::vector<model::Id> parts_;  // Of all the terms that are open.
};

}  // namespace hugrun
