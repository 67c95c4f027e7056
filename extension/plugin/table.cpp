// hugrun's side of registration.

#include "extension/plugin/table.hpp"

#include "extension/difference.hpp"
#include "extension/fail.hpp"
#include "hugrun/extension/plugin.hpp"

namespace hugrun {
namespace plugins {
namespace {

std::shared_ptr<void> owning(void* data, void (*destroy)(void*)) {
    return {data, destroy != nullptr ? destroy : [](void*) {}};
}

class Host : public HugrunHost {
  public:
    Host(Table& table, const std::string& origin, bool trusted)
        : HugrunHost{forward<&Host::add_definition>, forward<&Host::add_tag>, forward<&Host::add_type>,
                     forward<&Host::add_implementation>, forward<&Host::add_signature>},
          table_(table),
          provider_(std::make_shared<Provider>(Provider{origin})),
          trusted_(trusted) {}

  private:
    using Compute = const char* (*)(void*, const HugrunTerm*, const HugrunTerm*, const HugrunTerm**);

    template <auto kMethod, class... Arguments>
    static const char* forward(HugrunHost* host, Arguments... arguments) {
        return guarded([&] { (static_cast<Host*>(host)->*kMethod)(arguments...); });
    }

    void add_definition(HugrunText json) {
        const std::shared_ptr<const Extension> extension = Extension::from_json(view_of(json));
        const auto [known, is_new] = table_.defined.try_emplace({extension->name(), extension->version()},
                                                                extension, provider_->origin);
        const auto& [earlier, origin] = known->second;
        if (is_new) return table_.definitions.add(extension);
        if (const std::optional<std::string> name = find_difference(*earlier, *extension)) {
            fail(Code::Conflict, "its extension {} {} differs in {} from the one that {} defines",
                 printable(extension->name()), to_string(extension->version()), printable(*name),
                 printable(origin));
        }
    }

    void add_tag(HugrunText tag) { provider_->tags.emplace_back(view_of(tag)); }

    void add_type(HugrunText text, std::size_t words) {
        const std::string_view name = view_of(text);
        if (table_.definitions.find_type(name) == nullptr)
            table_.definitions.type(name);  // Says what is missing.
        if (words > kMostWords) fail(Code::LimitExceeded, "a value takes at most {} words", kMostWords);
        add(Role::Type, name, {.provider = provider_, .words = words});
    }

    void add_implementation(HugrunRole number, HugrunText text, void* data, void (*destroy)(void*),
                            decltype(Entry::bind) bind) {
        Entry entry{provider_, owning(data, destroy), bind};
        if (bind == nullptr || number > kHugrunConstant)
            fail(Code::InvalidPlugin, "it registers something malformed");
        const auto role = static_cast<Role>(number);
        const std::string_view name = view_of(text);
        if (role == Role::Op && !trusted_) {
            if (const std::optional<Scheme>& scheme = op(name).scheme) {
                ExportedTerms terms;
                entry.bind_to(role, name, {.declared = terms(scheme->body.type())}, nullptr);
            }
        }
        add(role, name, std::move(entry));
    }

    void add_signature(HugrunText text, void* data, void (*destroy)(void*), Compute compute) {
        const std::shared_ptr<void> owner = owning(data, destroy);
        const std::string name(view_of(text));
        if (!op(name).needs_hook) {
            fail(Code::InvalidPlugin,
                 R"(it computes the signature of {}, whose definition lacks "binary": true)",
                 printable(name));
        }
        add(Role::Signature, name, {provider_});
        table_.definitions.set_signature_hook(
            name, [=](std::span<const Term> arguments, const std::optional<Signature>& declared) {
                ExportedTerms terms;
                const HugrunTerm* computed = nullptr;
                if (const char* failure =
                        compute(owner.get(), terms(Term::list({arguments.begin(), arguments.end()})),
                                declared ? terms(declared->type()) : nullptr, &computed)) {
                    fail(Code::ArgumentKind, "{} refuses the arguments {}: {}", printable(name),
                         to_string(arguments), failure);
                }
                return Signature(import_term(computed));
            });
    }

    const OpDef& op(std::string_view name) const {
        const OpDef* const definition = table_.definitions.find_op(name);
        if (definition == nullptr) table_.definitions.op(name);  // Says what is missing.
        return *definition;
    }

    void add(Role role, std::string_view name, Entry entry) {
        const auto [known, is_new] = table_.entries.try_emplace({role, std::string(name)}, std::move(entry));
        if (is_new) return;
        fail(Code::Conflict, "it registers {}, which {} has registered already", describe(role, name),
             printable(known->second.provider->origin));
    }

    Table& table_;
    std::shared_ptr<Provider> provider_;
    bool trusted_;
};

}  // namespace

std::string describe(Role role, std::string_view name) {
    constexpr const char* kNouns[] = {"op",       "function", "external symbol",
                                      "constant", "type",     "signature of"};
    return fmt::format("the {} {}", kNouns[static_cast<int>(role)], printable(name));
}

void Entry::bind_to(Role role, std::string_view name, const HugrunUse& use, HugrunBound* bound) const {
    try {
        check(bind(data.get(), &use, bound), Code::WrongPrototype);
    } catch (const Error& error) {
        // At registration, the error gains the plugin's name on its way out.
        const bool is_value = role == Role::Symbol || role == Role::Constant;
        const Term signature = import_term(use.declared);
        fail(role == Role::Constant ? Code::InvalidConstant : error.code(),
             "{}cannot implement {}, which is {}: {}",
             bound != nullptr ? printable(provider->origin) + " " : "", describe(role, name),
             to_string(is_value ? signature[1][0] : signature), error.what());
    }
}

void Table::extend(Registry& registry, const std::string& origin,
                   const std::function<void(HugrunHost&)>& set_up, bool trusted) {
    const auto table =
        registry.plugins_ ? std::make_shared<Table>(*registry.plugins_) : std::make_shared<Table>();
    table->definitions = registry;
    table->definitions.plugins_.reset();
    Host host(*table, origin, trusted);
    try {
        check(guarded([&] { set_up(host); }));
    } catch (const Error& error) {
        fail(error.code(), "{}: {}", printable(origin), error.what());
    }
    registry = table->definitions;
    registry.plugins_ = table;
}

const Entry* Table::find(Role role, std::string_view name) const {
    const auto found = entries.find({role, std::string(name)});
    return found != entries.end() ? &found->second : nullptr;
}

}  // namespace plugins

void Registry::define(std::string_view json, const std::string& origin) {
    add_plugin(origin, [&](Plugin& plugin) { plugin.define(json); });
}

void Registry::add_plugin(const std::string& origin, const std::function<void(Plugin&)>& set_up) {
    plugins::Table::extend(*this, origin, [&](HugrunHost& host) {
        Plugin plugin(host);
        set_up(plugin);
    });
}

}  // namespace hugrun
