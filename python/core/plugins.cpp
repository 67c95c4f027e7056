// Plugins that are written in Python. They use the boundary that C++ plugins use.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>

#include "extension/fail.hpp"
#include "extension/plugin/table.hpp"
#include "python/core/values.hpp"

namespace hugrun::python {
namespace {

using plugins::check;
using plugins::import_term;
using plugins::to_text;

/// This lasts from a group's first call of Python to its end.
struct GroupVisit {
    static inline thread_local GroupVisit* current = nullptr;
    static inline std::atomic<std::uint64_t> count = 0;

    static std::uint64_t number_for(HugrunCall& call) {
        Word handle = 0;
        if (current == nullptr) check(call.keep(&call, new GroupVisit, detail::destroy<GroupVisit>, &handle));
        return current->number;
    }

    GroupVisit() { current = this; }
    GroupVisit(const GroupVisit&) = delete;
    GroupVisit& operator=(const GroupVisit&) = delete;
    ~GroupVisit() { current = nullptr; }

    Visit visit;
    std::uint64_t number = ++count;
};

nb::object argument_of(const Term& term) {
    if (term.is(Form::Nat)) return nb::int_(term.number());
    if (term.is(Form::Float)) return nb::float_(std::bit_cast<double>(term.number()));
    if (term.is(Form::String)) return to_str(term.text());
    if (term.is(Form::Bytes)) return nb::bytes(term.text().data(), term.text().size());
    if (!term.is(Form::List) && !term.is(Form::Tuple)) return to_str(to_string(term));
    nb::list items;
    for (const Term& item : term.items()) items.append(argument_of(item));
    return nb::tuple(items);
}

/// This is `hugrun.Context`, through which a Python op acts on its shot.
class ShotContext {
  public:
    ShotContext(const Cursor& cursor, const void* plugin, nb::object arguments)
        : arguments(std::move(arguments)), owner(cursor.owner), call_(cursor.call), plugin_(plugin) {}

    void end() { call_ = nullptr; }

    Word random() { return call().random(call_); }

    nb::handle state() {
        Word* handle = nullptr;
        check(call().state(call_, plugin_, &handle));
        if (*handle == 0) *handle = keep_object(*call_, nb::dict(), nb::none());
        return find_object(*call_, *handle);
    }

    void output(std::string_view tag, nb::handle given) {
        const nb::object value = nb::hasattr(given, "item") ? given.attr("item")() : nb::borrow(given);
        const HugrunOutputKind kind = nb::isinstance<nb::bool_>(value)   ? kHugrunBool
                                      : !nb::isinstance<nb::int_>(value) ? kHugrunFloat
                                      : value > nb::int_(INT64_MAX)      ? kHugrunUint
                                                                         : kHugrunInt;
        Word word = 0;
        Cursor cursor{nullptr, &word};
        Converter(kind == kHugrunFloat ? types::float64() : types::integer()).write(cursor, value);
        check(call().output(call_, to_text(tag), kind, word));
    }

    void gate(std::string_view name, const nb::args& qubits, const std::vector<double>& angles) {
        std::vector<Word> handles;
        for (const nb::handle qubit : qubits) handles.push_back(unspent(qubit).words[0]);
        check(
            call().gate(call_, to_text(name), handles.data(), handles.size(), angles.data(), angles.size()));
    }

    Opaque allocate() { return {types::qubit(), {act(kHugrunAllocate, 0)}, owner}; }
    bool measure(nb::handle qubit) { return act(kHugrunMeasure, unspent(qubit).words[0]) != 0; }
    void reset(nb::handle qubit) { act(kHugrunReset, unspent(qubit).words[0]); }
    void discard(nb::handle qubit) {
        act(kHugrunDiscard, unspent(qubit).words[0]);
        unspent(qubit).is_spent = true;
    }

    const nb::object arguments;
    const Owner owner;

  private:
    HugrunCall& call() const {
        if (call_ == nullptr || thread_ != PyThread_get_thread_ident())
            fail(Code::OpFailed, "a context serves only within its call, on that call's thread");
        return *call_;
    }
    Opaque& unspent(nb::handle qubit) const { return Opaque::of(qubit, types::qubit(), owner); }
    Word act(HugrunQubitAction action, Word word) {
        check(call().act(call_, action, &word));
        return word;
    }

    HugrunCall* call_;
    const void* plugin_;
    unsigned long thread_ = PyThread_get_thread_ident();
};

/// The fields of a `hugrun._plugin.Implementation`.
struct Registered {
    Held implementation;
    /// Its address stands for the plugin.
    std::shared_ptr<const ObjectTypes> objects;
};

/// A Python function at one signature.
struct Bound {
    Held function;
    bool has_context;
    std::shared_ptr<const ObjectTypes> objects;
    Held arguments;
    std::vector<Converter> inputs = {};
    std::vector<HugrunPassing> passing = {};
    std::optional<Converter> results = {};

    nb::object invoke(const nb::list& values, const Cursor& cursor) const {
        if (!has_context) return (*function)(*values);
        const nb::object context = nb::cast(ShotContext(cursor, objects.get(), *arguments));
        const std::unique_ptr<ShotContext, void (*)(ShotContext*)> until_return(
            nb::inst_ptr<ShotContext>(context), [](ShotContext* used) { used->end(); });
        return (*function)(*values, nb::arg("context") = context);
    }

    void run_row(Cursor cursor) const {
        nb::list values;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            values.append(passing[i] == kHugrunLent ? nb::borrow(find_object(*cursor.call, cursor.take()))
                                                    : inputs[i].read(cursor));
        }
        results->write_results(cursor, invoke(values, cursor));
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (passing[i] == kHugrunChanged) inputs[i].write(cursor, values[i]);
        }
    }

    void run(HugrunCall& call) const {
        const std::uint64_t group = GroupVisit::number_for(call);
        const auto run_rows = [&] {
            for (std::size_t row = 0; row < call.rows; ++row) {
                if (row > 0) check(call.go_on(&call));
                call.row = row;
                run_row({call.in + row, call.out + row, call.rows, &call, {group, call.shot(&call)}});
            }
        };
        call_python(run_rows, [&] { return call.go_on(&call) != nullptr; });
    }
};

/// Finds the inputs that a function borrows: the linear ones that its last outputs repeat, in their order.
/// It goes by the declared types, so that all uses of a generic function agree.
std::vector<bool> find_borrowed(const Signature& declared, const std::vector<bool>& is_owned) {
    const std::span inputs = declared.inputs();
    const std::size_t fixed = std::ranges::find(inputs, Form::Splice, &Term::form) - inputs.begin();
    for (std::span end = declared.outputs();; end = end.subspan(1)) {
        std::vector<bool> borrowed(is_owned.size());
        auto next = end.begin();
        for (std::size_t i = 0; i < fixed && next != end.end(); ++i) {
            borrowed[i] = inputs[i] == *next && !next->is_copyable() && !is_owned[i];
            if (borrowed[i]) ++next;
        }
        if (next == end.end()) return borrowed;
    }
}

void bind_to(const Registered& registered, const HugrunUse& use, HugrunBound& bound) {
    const Signature signature(import_term(use.signature));
    const std::span inputs = signature.inputs();
    // This refuses what is too large to convert.
    for (const Term& row : signature.type().items())
        check(use.words(&use, plugins::ExportedTerms()(Term::sum({row})), &bound.input_words));

    const nb::object arguments = argument_of(import_term(use.arguments));
    const nb::object fitted = registered.implementation->attr("fit")(inputs.size(), arguments);
    auto made = std::make_unique<Bound>(
        Bound{hold(fitted[0]), nb::cast<bool>(fitted[1]), registered.objects, hold(arguments)});
    const std::vector<bool> borrowed =
        find_borrowed(Signature(import_term(use.declared)), nb::cast<std::vector<bool>>(fitted[2]));

    Row results(signature.outputs().begin(), signature.outputs().end() - std::ranges::count(borrowed, true));
    bound.input_words = 0;
    bound.output_words =
        made->results.emplace(types::tuple(std::move(results)), *made->objects, &use).words();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Converter& input = made->inputs.emplace_back(inputs[i], *made->objects, &use);
        bound.passing[i] = !borrowed[i] ? kHugrunTaken : input.is_object() ? kHugrunLent : kHugrunChanged;
        made->passing.push_back(bound.passing[i]);
        bound.input_words += input.words();
        if (bound.passing[i] == kHugrunChanged) bound.output_words += input.words();
    }
    // Python code may have any effect, so no two shots share a call.
    bound.needs = made->has_context ? kHugrunContext : kHugrunOwnRow;
    bound.data = made.release();
    bound.destroy = detail::destroy<Bound>;
    bound.run = [](void* data, HugrunCall* call) {
        return plugins::guarded([&] { static_cast<const Bound*>(data)->run(*call); });
    };
}

/// The decorator has made the checks that need no use.
const char* bind(void* data, const HugrunUse* use, HugrunBound* bound) {
    if (use->signature == nullptr) return nullptr;
    return plugins::guarded(
        [&] { call_python([&] { bind_to(*static_cast<const Registered*>(data), *use, *bound); }); });
}

void add_plugin(Registry& registry, const std::string& origin, const std::vector<std::string>& definitions,
                const std::vector<std::string>& tags, const nb::list& types,
                const nb::list& implementations) {
    plugins::Table::extend(registry, origin, [&](HugrunHost& host) {
        for (const std::string& json : definitions) check(host.define(&host, to_text(json)));
        for (const std::string& tag : tags) check(host.tag(&host, to_text(tag)));
        const auto objects = std::make_shared<ObjectTypes>();
        for (const nb::handle type : types) {
            const auto name = nb::cast<std::string>(type[0]);
            check(host.type(&host, to_text(name), 0));
            objects->emplace(name, hold(type[1]));
        }
        for (const nb::handle each : implementations) {
            const auto name = nb::cast<std::string>(each.attr("name"));
            const auto role = nb::cast<HugrunRole>(each.attr("role"));
            check(host.implement(&host, role, to_text(name), new Registered{hold(nb::borrow(each)), objects},
                                 detail::destroy<Registered>, bind));
        }
    });
}

void bind_context(nb::module_& module) {
    nb::class_<ShotContext>(
        module, "Context",
        "Lets a plugin's function act on the shot that called it. It is valid only during that call.")
        .def_ro("arguments", &ShotContext::arguments,
                "The type arguments of this use of the op. A type is given as its name.")
        .def_prop_ro(
            "shot", [](const ShotContext& context) { return context.owner.shot; }, "The index of the shot.")
        .def_prop_ro("state", &ShotContext::state,
                     "A dict in which the plugin can keep values until the shot ends.")
        .def("random", &ShotContext::random,
             "Returns 64 random bits, which depend only on the seed, the shot and the place in the run.")
        .def(
            "uniform",
            [](ShotContext& context) { return static_cast<double>(context.random() >> 11) * 0x1p-53; },
            "Returns a random number that is at least 0 and below 1. It is reproducible, as `random` is.")
        .def("output", &ShotContext::output, nb::arg("tag"), nb::arg("value"),
             "Outputs a bool, an int or a float. The tag must be among the plugin's `tags`, or be a string "
             "among the op's type arguments.")
        .def("gate", &ShotContext::gate, nb::arg("name"), nb::arg("qubits"), nb::arg("angles") = nb::tuple(),
             "Applies a gate of `tket.quantum` or `tket.qsystem`, with the run's noise and modifiers. The "
             "angles are in half-turns.")
        .def("allocate", &ShotContext::allocate, "Returns a new qubit in the state 0.")
        .def("measure", &ShotContext::measure,
             "Measures a qubit and returns the outcome. The qubit stays allocated.")
        .def("reset", &ShotContext::reset, "Resets a qubit to the state 0.")
        .def("discard", &ShotContext::discard, "Frees a qubit, which cannot be used afterwards.");
}

}  // namespace

void bind_plugins(nb::module_& module) {
    bind_context(module);
    nb::class_<Opaque>(module, "Opaque").def("__repr__", [](const Opaque& opaque) {
        return to_str(fmt::format("<{}>", to_string(opaque.type)));
    });
    nb::enum_<HugrunRole>(module, "Role")
        .value("op", kHugrunOp)
        .value("function", kHugrunFunction)
        .value("symbol", kHugrunSymbol)
        .value("constant", kHugrunConstant);
    nb::class_<Registry>(module, "Registry")
        .def(nb::init<>())
        .def("define",
             [](Registry& registry, const nb::bytes& json, const std::string& origin) {
                 registry.define({json.c_str(), json.size()}, origin);
             })
        .def("load_plugin", &Registry::load_plugin)
        .def("add_plugin", add_plugin);
}

}  // namespace hugrun::python
