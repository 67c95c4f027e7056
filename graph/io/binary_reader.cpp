#include "graph/io/binary_reader.hpp"

#include <bit>

#include "extension/fail.hpp"
#include "graph/io/capnp.hpp"
#include "graph/io/import_budget.hpp"
#include "graph/io/utf8.hpp"
#include "hugr.capnp.h"

namespace hugrun {
namespace {

class ModuleReader {
  public:
    ModuleReader(ModelBudget& budget, std::uint64_t words) : budget_(budget), words_(words) {}

    model::Module read(wire::Module::Reader wire) {
        budget_.add_module();
        module_.root = wire.getRootRegion();
        const auto nodes = wire.getNodes();
        const auto regions = wire.getRegions();
        const auto terms = wire.getTerms();
        // Each entry takes two words at least, unless the list lies about its entries' size.
        entries_ += std::uint64_t{nodes.size()} + regions.size() + terms.size();
        if (2 * entries_ > words_)
            fail(Code::CorruptPayload, "the payload's tables are larger than the payload");
        module_.nodes.reserve(nodes.size());
        module_.regions.reserve(regions.size());
        module_.ids.reserve(std::size_t{6} * nodes.size());  // Enough for most graphs.
        for (const auto entry : nodes) module_.nodes.push_back(node(entry));
        for (const auto entry : regions) module_.regions.push_back(region(entry));
        module_.terms.reserve(terms.size());
        for (const auto entry : terms) module_.terms.push_back(term(entry));
        return std::exchange(module_, {});
    }

  private:
    template <class List, class Convert>
    model::Ids ids(const List& list, Convert convert) {
        if (list.size() == 0) return {};
        if (module_.ids.size() + list.size() >= model::kAbsent) {
            fail(Code::LimitExceeded, "a module has more than 2^32 references");
        }
        const model::Ids run{static_cast<std::uint32_t>(module_.ids.size()), list.size()};
        for (const auto item : list) module_.ids.push_back(convert(item));
        return run;
    }

    model::Ids ids(capnp::List<std::uint32_t>::Reader list) { return ids(list, std::identity{}); }

    model::Ids parts(capnp::List<wire::Term::Part>::Reader list) {
        return ids(list, [](wire::Term::Part::Reader part) {
            if (!part.isItem() && !part.isSplice()) unknown("part of a list");
            const model::Id id = part.isItem() ? part.getItem() : part.getSplice();
            if (id >= model::Term::kSplice) fail(Code::MalformedModel, "there is no term {}", id);
            return part.isItem() ? id : id | model::Term::kSplice;
        });
    }

    [[noreturn]] static void unknown(std::string_view what) {
        fail(Code::CorruptPayload, "the payload has an unknown kind of {}", what);
    }

    static Version version(wire::Version::Reader wire) {
        return {wire.getMajor(), wire.getMinor(), wire.getPatch()};
    }

    static std::string text(capnp::Text::Reader wire) {
        const std::string_view text(wire.begin(), wire.size());
        if (!is_utf8(text))
            fail(Code::CorruptPayload, "the payload has a name or a string that is not UTF-8");
        return std::string(text);
    }

    model::Id add(model::Symbol symbol) {
        module_.symbols.push_back(std::move(symbol));
        return static_cast<model::Id>(module_.symbols.size() - 1);
    }

    model::Id add(std::string string) {
        module_.strings.push_back(std::move(string));
        return static_cast<model::Id>(module_.strings.size() - 1);
    }

    [[gnu::noinline]] model::Id symbol(wire::Symbol::Reader wire, model::Id value = model::kAbsent) {
        if (wire.getVisibility() > wire::Symbol::Visibility::PUBLIC) unknown("visibility");
        model::Symbol symbol{.name = text(wire.getName()),
                             .visibility = static_cast<model::Symbol::Visibility>(wire.getVisibility()),
                             .constraints = ids(wire.getConstraintTerms()),
                             .signature = wire.getSignatureTerm(),
                             .value = value};
        if (wire.hasVersion()) symbol.version = version(wire.getVersion());
        for (const auto parameter : wire.getParameters()) {
            symbol.parameters.push_back({text(parameter.getName()), parameter.getKindTerm()});
        }
        return add(std::move(symbol));
    }

    model::Node operation(wire::Operation::Reader wire) {
        using Kind = model::Node::Kind;
        using Wire = wire::Operation;
        switch (wire.which()) {
            case Wire::CUSTOM_TERM: return {Kind::Custom, wire.getCustomTerm()};
            case Wire::DFG: return {Kind::Dfg};
            case Wire::CFG: return {Kind::Cfg};
            case Wire::BLOCK: return {Kind::Block};
            case Wire::INVALID: return {Kind::Invalid};
            case Wire::TAIL_LOOP: return {Kind::TailLoop};
            case Wire::CONDITIONAL: return {Kind::Conditional};
            case Wire::FUNC_DEFN: return {Kind::FuncDefn, symbol(wire.getFuncDefn())};
            case Wire::FUNC_DECL: return {Kind::FuncDecl, symbol(wire.getFuncDecl())};
            case Wire::ALIAS_DECL: return {Kind::AliasDecl, symbol(wire.getAliasDecl())};
            case Wire::CONSTRUCTOR_DECL: return {Kind::ConstructorDecl, symbol(wire.getConstructorDecl())};
            case Wire::OPERATION_DECL: return {Kind::OperationDecl, symbol(wire.getOperationDecl())};
            case Wire::ALIAS_DEFN:
                return {Kind::AliasDefn,
                        symbol(wire.getAliasDefn().getSymbol(), wire.getAliasDefn().getValueTerm())};
            case Wire::IMPORT: {
                model::Symbol imported{.name = text(wire.getImport().getName())};
                if (wire.getImport().hasVersion()) imported.version = version(wire.getImport().getVersion());
                return {Kind::Import, add(std::move(imported))};
            }
        }
        unknown("node");
    }

    [[gnu::flatten]] model::Node node(wire::Node::Reader wire) {
        model::Node node = operation(wire.getOperation());
        budget_.add_node(node.kind);
        node.signature = wire.getSignaturePlusOne() - 1;
        node.inputs = ids(wire.getInputLinks());
        node.outputs = ids(wire.getOutputLinks());
        node.regions = ids(wire.getRegions());
        node.meta = ids(wire.getMetaTerms());
        return node;
    }

    model::Region region(wire::Region::Reader wire) {
        if (wire.getKind() > wire::Region::Kind::MODULE) unknown("region");
        budget_.add_region();
        model::Region region{.kind = static_cast<model::Region::Kind>(wire.getKind()),
                             .signature = wire.getSignaturePlusOne() - 1,
                             .sources = ids(wire.getSourceLinks()),
                             .targets = ids(wire.getTargetLinks()),
                             .children = ids(wire.getChildren()),
                             .meta = ids(wire.getMetaTerms())};
        if (wire.hasScope()) region.scope = {wire.getScope().getLinks(), wire.getScope().getPorts()};
        return region;
    }

    model::Term term(wire::Term::Reader wire) {
        using Kind = model::Term::Kind;
        using Wire = wire::Term;
        switch (wire.which()) {
            case Wire::APPLY:
                return {Kind::Apply, wire.getApply().getSymbolNode(), 0, ids(wire.getApply().getArguments())};
            case Wire::VARIABLE:
                return {Kind::Variable, wire.getVariable().getNode(), wire.getVariable().getIndex()};
            case Wire::LIST: return {Kind::List, 0, 0, parts(wire.getList())};
            case Wire::TUPLE: return {Kind::Tuple, 0, 0, parts(wire.getTuple())};
            case Wire::STRING: return {Kind::String, add(text(wire.getString()))};
            case Wire::BYTES: {
                const capnp::Data::Reader data = wire.getBytes();
                return {Kind::Bytes, add(std::string(data.begin(), data.end()))};
            }
            case Wire::NAT: return {Kind::Nat, 0, wire.getNat()};
            case Wire::FLOAT: return {Kind::Float, 0, std::bit_cast<std::uint64_t>(wire.getFloat())};
            case Wire::FUNCTION_REGION: return {Kind::Function, wire.getFunctionRegion()};
            case Wire::WILDCARD: return {};
        }
        unknown("term");
    }

    ModelBudget& budget_;
    std::uint64_t words_;
    std::uint64_t entries_ = 0;
    model::Module module_;
};

/// Reads the segment table alone, so that the size it announces is checked before it is allocated.
std::uint64_t announced_words(kj::ArrayPtr<const kj::byte> bytes) {
    kj::ArrayInputStream stream(bytes);
    capnp::_::PackedInputStream unpacked(stream);
    std::vector<std::uint32_t> table(2);
    unpacked.read(table.data(), sizeof(capnp::word));
    if (table[0] >= 511) fail(Code::CorruptPayload, "the payload is not a Cap'n Proto message");
    table.resize(2 + (table[0] + 1) / 2 * 2);
    unpacked.read(table.data() + 2, (table.size() - 2) * sizeof(std::uint32_t));
    std::uint64_t words = 0;
    for (std::uint32_t segment = 0; segment <= table[0]; ++segment) words += table[segment + 1];
    return words;
}

std::vector<model::Module> read_message(std::string_view& bytes, const Limits& limits) {
    const kj::ArrayPtr data(reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size());
    const std::uint64_t words = announced_words(data);
    // Two packed bytes unpack to at most 256 words.
    if (words > 128 * bytes.size()) fail(Code::CorruptPayload, "the file is truncated");
    if (words * sizeof(capnp::word) > limits.bytes) {
        fail(Code::LimitExceeded, "the payload unpacks to {} bytes; the limit is {} (--max-bytes)",
             words * sizeof(capnp::word), limits.bytes);
    }
    kj::ArrayInputStream stream(data);
    const auto release = [&](void* memory) { detail::free_table(memory, words * sizeof(capnp::word)); };
    const std::unique_ptr<void, decltype(release)> unpacked(
        detail::allocate_table(words * sizeof(capnp::word)), release);
    // Each object is read about once, so a message that takes much more has pointers that share a target.
    capnp::PackedMessageReader message(stream, {.traversalLimitInWords = 2 * words + 1024},
                                       kj::arrayPtr(static_cast<capnp::word*>(unpacked.get()), words));
    for (unsigned segment = 0; segment < 512; ++segment) message.getSegment(segment);
    bytes.remove_prefix(bytes.size() - stream.tryGetReadBuffer().size());

    const auto package = message.getRoot<wire::Package>();
    const auto version = package.getVersion();
    if (!package.hasVersion() || version.getMajor() != 1 || version.getMinor() > 1) {
        fail(Code::UnsupportedFormat, "{}; hugrun reads versions 1.0 and 1.1",
             package.hasVersion()
                 ? fmt::format("the model has version {}.{}", version.getMajor(), version.getMinor())
                 : "the model has no version, so it is in a pre-release format");
    }
    std::vector<model::Module> modules;
    ModelBudget budget(limits);
    ModuleReader reader(budget, words);
    for (const auto module : package.getModules()) modules.push_back(reader.read(module));
    return modules;
}

}  // namespace

std::vector<model::Module> read_binary_model(std::string_view& bytes, const Limits& limits) {
    try {
        return read_message(bytes, limits);
    } catch (const kj::Exception& error) {
        const std::string_view cause = error.getDescription().cStr();
        if (cause.find("Premature") != std::string_view::npos)
            fail(Code::CorruptPayload, "the file is truncated");
        fail(Code::CorruptPayload, "the payload is damaged: {}",
             printable(cause.substr(cause.rfind(';') + 1)));
    }
}

}  // namespace hugrun
