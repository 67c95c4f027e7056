#include "graph/io/text_reader.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/io/import_budget.hpp"
#include "graph/io/text_keywords.hpp"
#include "graph/io/text_terms.hpp"

namespace hugrun {
namespace {

using model::Id;
using Kind = Token::Kind;
using NodeKind = model::Node::Kind;

/// Reads one module. Nodes and regions alternate on a stack of its own, the module's region at the bottom.
class ModuleReader {
  public:
    ModuleReader(TextLexer& lexer, ModelBudget& budget)
        : lexer_(lexer), budget_(budget), module_(builder_.module()), terms_(lexer, builder_), links_(1) {}

    model::Module read() {
        module_.region_positions.push_back(lexer_.position(lexer_.peek()));
        if (!lexer_.accept_opening("mod")) lexer_.expected("`(mod)`");
        lexer_.expect(Kind::Close, "`)`");
        using model::Region;
        builder_.add(Region{.kind = Region::Kind::Module, .meta = metadata(), .scope = Region::Scope()});
        open_.push_back({module_.root, 0});
        while (open_.size() > 1 || (!lexer_.at(Kind::End) && lexer_.opening_word() != "mod")) step();
        close_region();
        terms_.resolve();
        return std::move(module_);
    }

  private:
    struct Open {
        Id id;
        std::size_t first_part;
    };
    struct Links {
        std::vector<std::string_view> names;
        model::IdSet ids;
    };

    void step() {
        const bool in_region = open_.size() % 2 == 1;
        if (open_.size() > 1 && lexer_.accept(Kind::Close)) return in_region ? close_region() : close_node();
        if (open_.size() > 1 && lexer_.at(Kind::End)) {
            const auto& positions = in_region ? module_.region_positions : module_.node_positions;
            lexer_.expected("`)` to close what opens at " + to_string(positions[open_.back().id]));
        }
        return in_region ? open_node() : open_region();
    }

    model::Ids links() {
        lexer_.expect(Kind::OpenList, "a second list of links, for the outputs");
        Links& scope = links_.back();
        const std::size_t first = parts_.size();
        while (!lexer_.accept(Kind::CloseList)) {
            const std::string_view name = lexer_.expect(Kind::Link, "a link such as `%0`, or `]`").text;
            const auto fresh = static_cast<Id>(scope.names.size());
            parts_.push_back(scope.ids.find_or_add(std::hash<std::string_view>{}(name), fresh,
                                                   [&](Id other) { return scope.names[other] == name; }));
            if (parts_.back() == fresh) scope.names.push_back(name);
            budget_.add_ports(1);
        }
        return take_parts(first);
    }

    void ports_and_signature(model::Ids& inputs, model::Ids& outputs, Id& signature) {
        if (lexer_.at(Kind::OpenList)) {
            inputs = links();
            outputs = links();
        }
        if (!lexer_.accept_opening("signature")) return;
        signature = terms_.term();
        lexer_.expect(Kind::Close, "`)`");
    }

    model::Ids metadata() {
        const std::size_t first = parts_.size();
        while (lexer_.accept_opening("meta")) {
            parts_.push_back(terms_.term());
            lexer_.expect(Kind::Close, "`)`");
        }
        return take_parts(first);
    }

    model::Ids take_parts(std::size_t first) {
        const model::Ids run = builder_.run(std::span(parts_).subspan(first));
        parts_.resize(first);
        return run;
    }

    void push(Id id) {
        parts_.push_back(id);
        open_.push_back({id, parts_.size()});
    }

    model::Ids pop() {
        const std::size_t first = open_.back().first_part;
        open_.pop_back();
        return take_parts(first);
    }

    Id symbol(NodeKind kind, Id node) {
        using Visibility = model::Symbol::Visibility;
        const std::string_view word = kind != NodeKind::Import ? lexer_.peek().text : "";
        const Visibility visibility = word == "public"    ? Visibility::Public
                                      : word == "private" ? Visibility::Private
                                                          : Visibility::Unspecified;
        if (visibility != Visibility::Unspecified) lexer_.take();
        model::Symbol symbol = terms_.declare(node, open_.back().id);
        symbol.visibility = visibility;
        if (kind != NodeKind::Import) terms_.enter_symbol(node, symbol);
        if (kind == NodeKind::AliasDefn) symbol.value = terms_.term();
        return builder_.add(std::move(symbol));
    }

    void open_node() {
        const std::string_view word = lexer_.opening_word();
        const auto* keyword = std::ranges::find(model::kNodeKeywords, word);
        const bool is_custom = word.empty() || keyword == std::end(model::kNodeKeywords);
        model::Node node{is_custom ? NodeKind::Custom
                                   : static_cast<NodeKind>(keyword - model::kNodeKeywords)};
        const auto id = static_cast<Id>(module_.nodes.size());
        module_.node_positions.push_back(lexer_.position(lexer_.expect(Kind::Open, "a node")));
        budget_.add_node(node.kind, open_.size() / 2 + 1);
        if (is_custom) {
            node.operation = terms_.term();
        } else {
            lexer_.take();
        }
        if (node.has_symbol()) {
            node.operation = symbol(node.kind, id);
        } else {
            ports_and_signature(node.inputs, node.outputs, node.signature);
        }
        node.meta = metadata();
        if (node.kind > NodeKind::FuncDefn && !lexer_.at(Kind::Close)) lexer_.expected("`)`");
        push(builder_.add(node));
    }

    void close_node() {
        model::Node& node = module_.nodes[open_.back().id];
        node.regions = pop();
        if (node.has_symbol() && node.kind != NodeKind::Import) terms_.leave_symbol();
    }

    void open_region() {
        const auto* keyword = std::ranges::find(model::kRegionKeywords, lexer_.opening_word());
        if (keyword == std::end(model::kRegionKeywords)) lexer_.expected("a region, such as `(dfg`, or `)`");
        module_.region_positions.push_back(lexer_.position(lexer_.peek()));
        lexer_.accept_opening(*keyword);
        budget_.add_region();
        model::Region region{static_cast<model::Region::Kind>(keyword - model::kRegionKeywords)};
        if (module_.nodes[open_.back().id].kind == NodeKind::FuncDefn) {
            region.scope = model::Region::Scope{};
            links_.emplace_back();
        }
        ports_and_signature(region.sources, region.targets, region.signature);
        region.meta = metadata();
        push(builder_.add(region));
    }

    void close_region() {
        model::Region& region = module_.regions[open_.back().id];
        region.children = pop();
        if (region.scope) links_.pop_back();
    }

    TextLexer& lexer_;
    ModelBudget& budget_;
    model::Builder builder_;
    model::Module& module_;
    TextTermReader terms_;
    std::vector<Open> open_;
    std::vector<Id> parts_;  // The children and regions of all that is open.
    std::vector<Links> links_;
};

}  // namespace

std::vector<model::Module> read_text_model(std::string_view text, std::size_t start, const Limits& limits) {
    TextLexer lexer(text, start);
    if (!lexer.accept_opening("hugr")) lexer.expected("`(hugr 0)`");
    const Token version = lexer.peek();
    if (lexer.nat() != 0)
        lexer.reject(version, "hugrun reads version 0 of the text form", Code::UnsupportedFormat);
    lexer.expect(Kind::Close, "`)`");

    ModelBudget budget(limits);
    std::vector<model::Module> modules;
    while (!lexer.at(Kind::End)) {
        budget.add_module();
        modules.push_back(ModuleReader(lexer, budget).read());
    }
    return modules;
}

}  // namespace hugrun
