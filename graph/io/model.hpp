#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hugrun/extension/definition.hpp"
#include "hugrun/graph/detail/table.hpp"

/// The HUGR model: what the binary and text forms both hold, as flat tables. Nothing about a model is
/// checked, its indices included, until it is imported.
namespace hugrun::model {

using Id = std::uint32_t;
inline constexpr Id kAbsent = UINT32_MAX;

/// A run of `Module::ids`.
struct Ids {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
};

/// A place in the text form. Both count from 1, and columns count characters.
struct Position {
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

inline std::string to_string(Position position) {
    return "line " + std::to_string(position.line) + ", column " + std::to_string(position.column);
}

struct Term {
    enum class Kind : std::uint8_t {
        Wildcard,
        Apply,
        Variable,
        List,
        Tuple,
        String,
        Bytes,
        Nat,
        Float,
        Function
    };

    /// Marks an item of a list or tuple that is spliced in.
    static constexpr Id kSplice = Id{1} << 31;

    Kind kind = Kind::Wildcard;
    /// The node whose symbol is applied or that declares the variable; the string; the function's region.
    Id id = 0;
    /// A nat, the bits of a float, or a variable's index.
    std::uint64_t number = 0;
    Ids items;
};

struct Symbol {
    enum class Visibility : std::uint8_t { Unspecified, Private, Public };
    struct Parameter {
        std::string name;
        Id kind = kAbsent;
    };

    std::string name;
    std::optional<Version> version;
    Visibility visibility = Visibility::Unspecified;
    std::vector<Parameter> parameters;
    Ids constraints;
    Id signature = kAbsent;
    /// What an alias stands for.
    Id value = kAbsent;
};

struct Node {
    enum class Kind : std::uint8_t {
        Invalid,
        Custom,
        Dfg,
        Cfg,
        Block,
        TailLoop,
        Conditional,
        // Those with a symbol:
        FuncDefn,
        FuncDecl,
        AliasDefn,
        AliasDecl,
        Import,
        ConstructorDecl,
        OperationDecl,
    };

    bool has_symbol() const { return kind >= Kind::FuncDefn; }
    bool is_function() const { return kind == Kind::FuncDefn || kind == Kind::FuncDecl; }

    Kind kind = Kind::Invalid;
    /// A custom node's term, or an index of `Module::symbols`.
    Id operation = kAbsent;
    Id signature = kAbsent;
    Ids inputs;
    Ids outputs;
    Ids regions;
    Ids meta;
};

struct Region {
    enum class Kind : std::uint8_t { Dataflow, ControlFlow, Module };
    struct Scope {
        std::uint32_t links = 0;
        std::uint32_t ports = 0;
    };

    Kind kind = Kind::Dataflow;
    Id signature = kAbsent;
    Ids sources;
    Ids targets;
    Ids children;
    Ids meta;
    /// Present if the region numbers its links afresh.
    std::optional<Scope> scope;
};

struct Module {
    Id root = 0;
    detail::Table<Node> nodes;
    detail::Table<Region> regions;
    std::vector<Term> terms;
    std::vector<Symbol> symbols;
    std::vector<std::string> strings;
    detail::Table<Id> ids;
    /// Where the nodes and regions start, if they were read from text.
    std::vector<Position> node_positions;
    std::vector<Position> region_positions;

    std::span<const Id> operator[](Ids run) const { return std::span(ids).subspan(run.begin, run.size); }
};

}  // namespace hugrun::model
