#include "graph/io/text_terms.hpp"

#include <bit>

#include "extension/base64.hpp"
#include "extension/fail.hpp"

namespace hugrun {

using model::Id;
using Kind = Token::Kind;
using TermKind = model::Term::Kind;

Id TextTermReader::term(std::size_t depth) {
    // The model spells a level of a type in up to three of its own.
    if (depth > 3 * kMaxTermDepth) {
        lexer_.reject(lexer_.peek(), fmt::format("a term is nested more than {} deep", kMaxTermDepth),
                      Code::LimitExceeded);
    }
    switch (lexer_.peek().kind) {
        case Kind::Open: return parenthesised(depth);
        case Kind::OpenList: lexer_.take(); return compound({TermKind::List}, Kind::CloseList, depth);
        case Kind::Wildcard: lexer_.take(); return builder_.term({});
        case Kind::Variable: return variable();
        case Kind::String: return builder_.string(lexer_.string());
        case Kind::Nat: return builder_.nat(lexer_.nat());
        case Kind::Float:
            return builder_.term({TermKind::Float, 0, std::bit_cast<std::uint64_t>(lexer_.real())});
        case Kind::Word:
        case Kind::RawName: return builder_.apply(reference(), {});
        default: lexer_.expected("a term");
    }
}

Id TextTermReader::parenthesised(std::size_t depth) {
    if (lexer_.accept_opening("tuple")) return compound({TermKind::Tuple}, Kind::Close, depth);
    if (lexer_.accept_opening("bytes")) {
        const Token token = lexer_.peek();
        const std::optional<std::string> data = decode_base64(lexer_.string());
        if (!data) lexer_.reject(token, "expected base64");
        lexer_.expect(Kind::Close, "`)`");
        return builder_.string(*data, TermKind::Bytes);
    }
    if (lexer_.opening_word() == "fn") {
        lexer_.reject(lexer_.peek(), "no graph holds an anonymous function", Code::MalformedModel);
    }
    lexer_.take();
    return compound({TermKind::Apply, reference()}, Kind::Close, depth);
}

Id TextTermReader::compound(model::Term head, Kind closer, std::size_t depth) {
    const std::size_t first = parts_.size();
    while (!lexer_.accept(closer)) {
        if (lexer_.at(Kind::Close) || lexer_.at(Kind::CloseList) || lexer_.at(Kind::End)) {
            lexer_.expected(closer == Kind::Close ? "`)`" : "`]`");
        }
        const Id part = term(depth + 1);
        const bool is_spliced = head.kind != TermKind::Apply && lexer_.accept(Kind::Splice);
        parts_.push_back(is_spliced ? part | model::Term::kSplice : part);
        if (parts_.size() - first > kMaxListLength) {
            lexer_.reject(lexer_.peek(), fmt::format("a list has more than {} items", kMaxListLength),
                          Code::LimitExceeded);
        }
    }
    const Id id = builder_.term(head, std::span(parts_).subspan(first));
    parts_.resize(first);
    return id;
}

Id TextTermReader::variable() {
    const Token token = lexer_.take();
    if (scopes_.empty() || !scopes_.back().variables.contains(token.text)) {
        lexer_.reject(token, fmt::format("{} is not a parameter here", printable(token.text)),
                      Code::InvalidVariable);
    }
    return builder_.term({TermKind::Variable, scopes_.back().node, scopes_.back().variables[token.text]});
}

Id TextTermReader::reference() {
    const Name name{lexer_.name(), lexer_.optional_version()};
    const Version version = name.second.value_or(Version{});
    std::size_t hash = std::hash<std::string_view>{}(name.first);
    for (const std::uint32_t part : {version.major, version.minor, version.patch})
        hash = (hash + part) * 0x9e3779b1;
    const auto fresh = static_cast<Id>(references_.size());
    const Id id =
        reference_ids_.find_or_add(hash, fresh, [&](Id other) { return references_[other] == name; });
    if (id == fresh) references_.push_back(name);
    return id;
}

model::Symbol TextTermReader::declare(Id node, Id region) {
    const Token token = lexer_.peek();
    const Name name{lexer_.name(), lexer_.optional_version()};
    const auto [entry, is_new] = declarations_.try_emplace(name, Declaration{node, region});
    if (!is_new && entry->second.region == region) {
        lexer_.reject(token,
                      fmt::format("{} is already declared at {}", printable(name.first),
                                  to_string(builder_.module().node_positions[entry->second.node])),
                      Code::DuplicateName);
    }
    // Functions belong in the module's own region, so no declaration in another hides one there.
    if (region == builder_.module().root) entry->second = {node, region};
    return {.name = std::string(name.first), .version = name.second};
}

void TextTermReader::enter_symbol(Id node, model::Symbol& symbol) {
    scopes_.push_back({node});
    while (lexer_.accept_opening("param")) {
        const Token name = lexer_.expect(Kind::Variable, "a parameter's name, such as `?t`");
        symbol.parameters.push_back({std::string(name.text.substr(1)), term()});
        if (!scopes_.back().variables.emplace(name.text, symbol.parameters.size() - 1).second) {
            lexer_.reject(name, fmt::format("{} is already a parameter", printable(name.text)),
                          Code::InvalidVariable);
        }
        lexer_.expect(Kind::Close, "`)`");
    }
    std::vector<Id> constraints;
    while (lexer_.accept_opening("where")) {
        constraints.push_back(term());
        lexer_.expect(Kind::Close, "`)`");
    }
    symbol.constraints = builder_.run(constraints);
    symbol.signature = term();
}

void TextTermReader::resolve() {
    std::vector<Id> nodes;
    for (const Name& name : references_) {
        auto found = declarations_.find(name);
        if (found == declarations_.end() && !name.second) {
            // A name with no version stands for the newest one that is declared.
            const auto after =
                declarations_.upper_bound({name.first, Version{UINT32_MAX, UINT32_MAX, UINT32_MAX}});
            if (after != declarations_.begin() && std::prev(after)->first.first == name.first)
                found = std::prev(after);
        }
        nodes.push_back(found != declarations_.end() ? found->second.node
                                                     : builder_.import(name.first, name.second));
    }
    for (model::Term& term : builder_.module().terms) {
        if (term.kind == TermKind::Apply) term.id = nodes[term.id];
    }
}

}  // namespace hugrun
