#include "graph/io/text_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "extension/base64.hpp"
#include "extension/fail.hpp"
#include "graph/io/text_keywords.hpp"
#include "graph/io/text_lexer.hpp"

namespace hugrun {
namespace {

using model::Id;

std::string in_quotes(std::string_view text) {
    std::string result = "\"";
    for (const char character : text) {
        if (const std::size_t i = std::string_view("\"\\\n\r\t").find(character);
            i != std::string_view::npos) {
            result += {'\\', "\"\\nrt"[i]};
        } else if (static_cast<unsigned char>(character) < ' ' || character == '\x7f') {
            result += fmt::format("\\u{{{:x}}}", static_cast<int>(character));
        } else {
            result += character;
        }
    }
    return result + '"';
}

/// The shortest digits that give the number back. The grammar demands a point.
std::string float_literal(double value) {
    if (!std::isfinite(value))
        fail(Code::Unsupported, "the text form cannot hold the number {}; the binary form can", value);
    std::string text = fmt::format("{}", value);
    return text.find('.') != std::string::npos ? text
                                               : text.insert(std::min(text.find('e'), text.size()), ".0");
}

std::string spelling(const model::Symbol& symbol) {
    std::string text = symbol.name;
    if (!is_bare_name(text)) {
        // The fence is longer than any run of its character within.
        std::size_t longest = 0;
        std::size_t run = 0;
        for (const char character : text) longest = std::max(longest, run = character == '#' ? run + 1 : 0);
        text = fmt::format("r{0}\"{1}\"{0}", std::string(longest + 1, '#'), text);
    }
    return symbol.version ? fmt::format("{}@{}", text, to_string(*symbol.version)) : text;
}

/// Counts text, and keeps it if there is a place to.
struct Sink {
    void grow(std::uint64_t bytes) {
        if (bytes > max_bytes - size) {
            fail(Code::LimitExceeded,
                 "the text, which repeats every shared term, would pass the limit of {} bytes", max_bytes);
        }
        size += bytes;
    }

    std::uint64_t max_bytes;
    std::string* text = nullptr;
    std::uint64_t size = 0;
};

/// Puts each node, region and item of metadata on a line. Nesting takes a stack of its own.
class ModuleWriter {
  public:
    ModuleWriter(const model::Module& module, Sink& sink)
        : module_(module), sink_(sink), spans_(module.terms.size()) {
        for (const model::Symbol& symbol : module.symbols) names_.push_back(spelling(symbol));
    }

    void write() {
        const model::Region& root = module_.regions[module_.root];
        put("\n(mod)\n");
        metadata(root.meta);
        if (root.meta.size > 0) put("\n");
        for (const Id child : module_[root.children]) {
            node(module_.nodes[child]);
            while (!open_.empty()) step();
            put("\n");
        }
    }

  private:
    struct Span {
        std::uint64_t begin = 0;
        std::uint64_t size = 0;
    };

    void put(std::string_view text) {
        sink_.grow(text.size());
        if (sink_.text != nullptr) *sink_.text += text;
    }

    /// Indentation stops growing, or deep nesting would take quadratic space.
    void open_line() {
        static const std::string start = '\n' + std::string(80, ' ');
        put(std::string_view(start).substr(0, 1 + 2 * open_.size()));
        put("(");
    }

    void clause(std::string_view keyword, Id id) {
        open_line();
        put(keyword);
        term(id);
        put(")");
    }

    void metadata(model::Ids items) {
        for (const Id item : module_[items]) clause("meta ", item);
    }

    /// Nodes and regions alternate in `open_`, each as the parts that it has left.
    void step() {
        if (open_.back().empty()) {
            open_.pop_back();
            return put(")");
        }
        const Id id = open_.back().front();
        open_.back() = open_.back().subspan(1);
        return open_.size() % 2 == 1 ? region(module_.regions[id]) : node(module_.nodes[id]);
    }

    void ports_and_signature(model::Ids inputs, model::Ids outputs, Id signature) {
        for (const model::Ids links : {inputs, outputs}) {
            if (inputs.size + outputs.size == 0) break;
            put(" [");
            for (std::size_t i = 0; i < links.size; ++i) {
                put(i == 0 ? "%" : " %");
                put(std::to_string(module_[links][i]));
            }
            put("]");
        }
        if (signature != model::kAbsent) clause("signature ", signature);
    }

    void region(const model::Region& region) {
        open_line();
        open_.push_back(module_[region.children]);
        put(model::kRegionKeywords[static_cast<std::size_t>(region.kind)]);
        ports_and_signature(region.sources, region.targets, region.signature);
        metadata(region.meta);
    }

    void node(const model::Node& node) {
        open_line();
        open_.push_back(module_[node.regions]);
        put(model::kNodeKeywords[static_cast<std::size_t>(node.kind)]);
        if (node.kind == model::Node::Kind::Custom) term(node.operation);
        if (node.has_symbol()) symbol(node.operation);
        ports_and_signature(node.inputs, node.outputs, node.signature);
        metadata(node.meta);
    }

    void symbol(Id id) {
        const model::Symbol& symbol = module_.symbols[id];
        constexpr std::string_view kVisibilities[] = {" ", " private ", " public "};
        put(kVisibilities[static_cast<std::size_t>(symbol.visibility)]);
        put(names_[id]);
        for (const auto& [name, kind] : symbol.parameters) clause(fmt::format("param ?{} ", name), kind);
        for (const Id constraint : module_[symbol.constraints]) clause("where ", constraint);
        for (const Id part : {symbol.signature, symbol.value}) {
            if (part == model::kAbsent) continue;
            put(" ");
            term(part);
        }
    }

    /// A term is spelled once, and then copied.
    void term(Id id) {
        const auto [begin, size] = spans_[id];
        if (size == 0) {
            const std::uint64_t before = sink_.size;
            spell(module_.terms[id]);
            spans_[id] = {before, sink_.size - before};
            return;
        }
        if (std::string* text = sink_.text) text->append(*text, text->size() - (sink_.size - begin), size);
        sink_.grow(size);
    }

    void parts(model::Ids run, std::string_view separator, std::string_view closer) {
        for (const Id part : module_[run]) {
            put(std::exchange(separator, " "));
            term(part & ~model::Term::kSplice);
            if ((part & model::Term::kSplice) != 0) put(" ...");
        }
        put(closer);
    }

    void spell(const model::Term& term) {
        using Kind = model::Term::Kind;
        switch (term.kind) {
            case Kind::Wildcard: return put("_");
            case Kind::Nat: return put(std::to_string(term.number));
            case Kind::Float: return put(float_literal(std::bit_cast<double>(term.number)));
            case Kind::String: return put(in_quotes(module_.strings[term.id]));
            case Kind::Bytes:
                return put(fmt::format("(bytes \"{}\")", encode_base64(module_.strings[term.id])));
            case Kind::List: put("["); return parts(term.items, "", "]");
            case Kind::Tuple: put("(tuple"); return parts(term.items, " ", ")");
            case Kind::Variable:
                put("?");
                return put(module_.symbols[module_.nodes[term.id].operation].parameters[term.number].name);
            case Kind::Apply:
                if (term.items.size > 0) put("(");
                put(names_[module_.nodes[term.id].operation]);
                return parts(term.items, " ", term.items.size > 0 ? ")" : "");
            case Kind::Function: fail(Code::Unsupported, "the text form cannot hold an anonymous function");
        }
    }

    const model::Module& module_;
    Sink& sink_;
    std::vector<std::string> names_;  // By symbol.
    std::vector<Span> spans_;         // By term: where in the sink it was first spelled.
    std::vector<std::span<const Id>> open_;
};

}  // namespace

void write_text_model(std::span<const model::Module> modules, std::uint64_t max_bytes, std::string& out) {
    constexpr std::string_view kStart = "(hugr 0)\n";
    Sink measure{max_bytes};
    measure.grow(kStart.size());
    for (const model::Module& module : modules) ModuleWriter(module, measure).write();
    out.reserve(out.size() + measure.size);
    out += kStart;
    Sink sink{max_bytes, &out};
    for (const model::Module& module : modules) ModuleWriter(module, sink).write();
}

}  // namespace hugrun
