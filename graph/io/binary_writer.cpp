#include "graph/io/binary_writer.hpp"

#include <bit>

#include "extension/fail.hpp"
#include "graph/io/capnp.hpp"
#include "hugr.capnp.h"

namespace hugrun {
namespace {

class ModuleWriter {
  public:
    explicit ModuleWriter(const model::Module& module) : module_(module) {}

    void write(wire::Module::Builder wire) const {
        wire.setRootRegion(module_.root);
        table(module_.nodes, wire.initNodes(module_.nodes.size()));
        table(module_.regions, wire.initRegions(module_.regions.size()));
        table(module_.terms, wire.initTerms(module_.terms.size()));
    }

  private:
    template <class Entries, class List>
    void table(const Entries& entries, List wire) const {
        for (unsigned i = 0; i < entries.size(); ++i) write(entries[i], wire[i]);
    }

    kj::ArrayPtr<const std::uint32_t> ids(model::Ids run) const { return {module_[run].data(), run.size}; }
    static capnp::Text::Reader text(const std::string& string) { return {string.c_str(), string.size()}; }

    static void write(Version version, wire::Version::Builder wire) {
        wire.setMajor(version.major);
        wire.setMinor(version.minor);
        wire.setPatch(version.patch);
    }

    void write(const model::Symbol& symbol, wire::Symbol::Builder wire) const {
        wire.setName(text(symbol.name));
        if (symbol.version) write(*symbol.version, wire.initVersion());
        wire.setVisibility(static_cast<wire::Symbol::Visibility>(symbol.visibility));
        table(symbol.parameters, wire.initParameters(symbol.parameters.size()));
        wire.setConstraintTerms(ids(symbol.constraints));
        wire.setSignatureTerm(symbol.signature);
    }

    static void write(const model::Symbol::Parameter& parameter, wire::Symbol::Parameter::Builder wire) {
        wire.setName(text(parameter.name));
        wire.setKindTerm(parameter.kind);
    }

    void operation(const model::Node& node, wire::Operation::Builder wire) const {
        using Kind = model::Node::Kind;
        const auto symbol = [&]() -> const model::Symbol& { return module_.symbols[node.operation]; };
        switch (node.kind) {
            case Kind::Invalid: return wire.setInvalid();
            case Kind::Custom: return wire.setCustomTerm(node.operation);
            case Kind::Dfg: return wire.setDfg();
            case Kind::Cfg: return wire.setCfg();
            case Kind::Block: return wire.setBlock();
            case Kind::TailLoop: return wire.setTailLoop();
            case Kind::Conditional: return wire.setConditional();
            case Kind::FuncDefn: return write(symbol(), wire.initFuncDefn());
            case Kind::FuncDecl: return write(symbol(), wire.initFuncDecl());
            case Kind::AliasDecl: return write(symbol(), wire.initAliasDecl());
            case Kind::ConstructorDecl: return write(symbol(), wire.initConstructorDecl());
            case Kind::OperationDecl: return write(symbol(), wire.initOperationDecl());
            case Kind::AliasDefn:
                wire.initAliasDefn().setValueTerm(symbol().value);
                return write(symbol(), wire.getAliasDefn().initSymbol());
            case Kind::Import:
                wire.initImport().setName(text(symbol().name));
                if (symbol().version) write(*symbol().version, wire.getImport().initVersion());
        }
    }

    void write(const model::Node& node, wire::Node::Builder wire) const {
        operation(node, wire.initOperation());
        if (node.inputs.size > 0) wire.setInputLinks(ids(node.inputs));
        if (node.outputs.size > 0) wire.setOutputLinks(ids(node.outputs));
        if (node.regions.size > 0) wire.setRegions(ids(node.regions));
        if (node.meta.size > 0) wire.setMetaTerms(ids(node.meta));
        wire.setSignaturePlusOne(node.signature + 1);
    }

    void write(const model::Region& region, wire::Region::Builder wire) const {
        wire.setKind(static_cast<wire::Region::Kind>(region.kind));
        wire.setSourceLinks(ids(region.sources));
        wire.setTargetLinks(ids(region.targets));
        wire.setChildren(ids(region.children));
        wire.setMetaTerms(ids(region.meta));
        wire.setSignaturePlusOne(region.signature + 1);
        if (!region.scope) return;
        wire.initScope().setLinks(region.scope->links);
        wire.getScope().setPorts(region.scope->ports);
    }

    void parts(model::Ids run, capnp::List<wire::Term::Part>::Builder wire) const {
        for (unsigned i = 0; i < run.size; ++i) {
            const model::Id part = module_[run][i];
            if ((part & model::Term::kSplice) != 0) {
                wire[i].setSplice(part & ~model::Term::kSplice);
            } else {
                wire[i].setItem(part);
            }
        }
    }

    void write(const model::Term& term, wire::Term::Builder wire) const {
        using Kind = model::Term::Kind;
        switch (term.kind) {
            case Kind::Wildcard: return wire.setWildcard();
            case Kind::List: return parts(term.items, wire.initList(term.items.size));
            case Kind::Tuple: return parts(term.items, wire.initTuple(term.items.size));
            case Kind::String: return wire.setString(text(module_.strings[term.id]));
            case Kind::Bytes: return wire.setBytes(text(module_.strings[term.id]).asBytes());
            case Kind::Nat: return wire.setNat(term.number);
            case Kind::Float: return wire.setFloat(std::bit_cast<double>(term.number));
            case Kind::Function: return wire.setFunctionRegion(term.id);
            case Kind::Apply:
                wire.initApply().setSymbolNode(term.id);
                return wire.getApply().setArguments(ids(term.items));
            case Kind::Variable:
                wire.initVariable().setNode(term.id);
                return wire.getVariable().setIndex(static_cast<std::uint16_t>(term.number));
        }
    }

    const model::Module& module_;
};

class StringStream : public kj::OutputStream {
  public:
    explicit StringStream(std::string& text) : text_(text) {}
    void write(const void* bytes, std::size_t size) override {
        text_.append(static_cast<const char*>(bytes), size);
    }

  private:
    std::string& text_;
};

}  // namespace

void write_binary_model(std::span<const model::Module> modules, std::uint64_t max_bytes, std::string& out) {
    try {
        capnp::MallocMessageBuilder message;
        auto package = message.initRoot<wire::Package>();
        package.initVersion().setMajor(1);
        package.getVersion().setMinor(1);
        auto list = package.initModules(modules.size());
        for (unsigned i = 0; i < modules.size(); ++i) ModuleWriter(modules[i]).write(list[i]);
        if (const std::uint64_t size = message.sizeInWords() * sizeof(capnp::word); size > max_bytes) {
            fail(Code::LimitExceeded, "the payload would unpack to {} bytes; the limit is {}", size,
                 max_bytes);
        }
        StringStream stream(out);
        capnp::writePackedMessage(stream, message);
    } catch (const kj::Exception& error) {
        fail(Code::LimitExceeded, "Cap'n Proto cannot hold the package: {}",
             printable(error.getDescription().cStr()));
    }
}

}  // namespace hugrun
