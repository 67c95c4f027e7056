#include "graph/io/legacy_ops.hpp"

#include "extension/constant_reader.hpp"
#include "extension/fail.hpp"

namespace hugrun {
namespace {

/// Rows and signatures that are left out are empty, as in upstream's schema.
class OpReader {
  public:
    OpReader(JsonView node, const TermReader& terms) : node_(node), terms_(terms) {}

    Op read() const {
        const std::string_view op = node_["op"].string();
        if (op == "Extension") return extension_op();
        if (op == "Input") return Op::input(row("types"));
        if (op == "Output") return Op::output(row("types"));
        if (op == "Const") return Op::constant(read_constant(node_["v"], terms_));
        if (op == "LoadConstant") return Op::load_constant(terms_.type(node_["datatype"]));
        if (op == "Tag") return Op::tag(sum("variants"), node_["tag"].nat());
        if (op == "Call") return Op::call(scheme("func_sig"), arguments("type_args"), instantiation());
        if (op == "LoadFunction")
            return Op::load_function(scheme("func_sig"), arguments("type_args"), instantiation());
        if (op == "CallIndirect") return Op::call_indirect(signature());
        if (op == "DFG") return Op::dfg(signature());
        if (op == "Case") return Op::case_(signature());
        if (op == "CFG") return Op::cfg(signature());
        if (op == "Conditional") return Op::conditional({steered("other_inputs"), row("outputs")});
        if (op == "DataflowBlock") return Op::block({row("inputs"), steered("other_outputs")});
        if (op == "ExitBlock") return Op::exit_block(row("cfg_outputs"));
        if (op == "TailLoop")
            return Op::tail_loop(types::sum({row("just_inputs"), row("just_outputs")}), row("rest"));
        if (op == "FuncDefn")
            return Op::function(name(), scheme("signature"), visibility(Visibility::Private));
        if (op == "FuncDecl")
            return Op::declaration(name(), scheme("signature"), visibility(Visibility::Public));
        if (op == "AliasDefn") return Op::alias(name(), terms_.type(node_["definition"]));
        if (op == "AliasDecl") return Op::alias_declaration(name(), TermReader::bound(node_["bound"]));
        if (op == "Module") return Op::module();
        node_["op"].reject(
            fmt::format("\"{}\" is not an op, or is one of a pre-release format", printable(op)));
    }

  private:
    std::string name() const { return std::string(node_["name"].string()); }
    Signature instantiation() const { return terms_.signature(node_["instantiation"]); }

    Row row(std::string_view key) const {
        Row types;
        if (const std::optional<JsonView> json = node_.find(key)) {
            for (const JsonView item : json->items()) types.push_back(terms_.type(item));
        }
        return types;
    }

    Type sum(std::string_view key) const {
        std::vector<Term> rows;
        if (const std::optional<JsonView> json = node_.find(key)) {
            for (const JsonView variant : json->items()) rows.push_back(terms_.row(variant));
        }
        return Term::sum(std::move(rows));
    }

    /// The sum that steers a branch, and then a row.
    Row steered(std::string_view key) const {
        Row types = row(key);
        types.insert(types.begin(), sum("sum_rows"));
        return types;
    }

    Signature signature() const {
        const std::optional<JsonView> json = node_.find("signature");
        return json ? terms_.signature(*json) : Signature();
    }

    Scheme scheme(std::string_view key) const {
        return {terms_.signature(node_[key]["body"]), terms_.kinds(node_[key]["params"])};
    }

    std::vector<Term> arguments(std::string_view key) const {
        const std::optional<JsonView> json = node_.find(key);
        return json ? terms_.arguments(*json) : std::vector<Term>();
    }

    Visibility visibility(Visibility unstated) const {
        const std::optional<JsonView> json = node_.find("visibility");
        if (!json) return unstated;
        if (json->string() == "Public") return Visibility::Public;
        if (json->string() != "Private") json->reject(R"(expected "Public" or "Private")");
        return Visibility::Private;
    }

    Op extension_op() const {
        return ExtensionOp{terms_.qualified_name(node_, "name"), TermReader::extension_version(node_),
                           arguments("args"), signature()};
    }

    JsonView node_;
    const TermReader& terms_;
};

}  // namespace

Op read_legacy_op(JsonView node, const TermReader& terms) { return OpReader(node, terms).read(); }

}  // namespace hugrun
