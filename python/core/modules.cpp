// Modules whose functions Python provides: a user's object, or WebAssembly. `hugrun._modules` has the
// protocol.

#include <nanobind/stl/string.h>

#include "extension/fail.hpp"
#include "python/core/values.hpp"
#include "runtime/modules/python_hooks.hpp"
#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::python {
namespace {

using modules::Lane;
using modules::Lanes;
using modules::Lookup;

struct Function {
    Converter inputs;
    Converter results;
};

class PythonSession : public modules::Session {
  public:
    PythonSession(const nb::object& module, std::span<const Function> functions, const StopFlag& stop)
        : functions_(functions), is_stopped_([&stop] { return stop.load(); }) {
        call_python([&] {
            session_ = hold(module.attr("open")(nb::cpp_function([&stop] { return stop.load(); })));
            if (!nb::cast<bool>(module.attr("runs_python"))) is_stopped_ = [] { return false; };
        });
    }
    PythonSession(const PythonSession&) = delete;
    PythonSession& operator=(const PythonSession&) = delete;

    ~PythonSession() override {
        if (!nb::is_alive()) return;
        const nb::gil_scoped_acquire gil;
        lanes_.clear();
        try {
            session_->attr("close")();
        } catch (nb::python_error& error) {
            error.discard_as_unraisable(*session_);
        }
    }

    void call(std::size_t index, Lanes lanes, std::span<const Word> arguments) override {
        const Function& function = functions_[index];
        answered_ = 0;
        const auto call_each = [&] {
            Cursor cursor{arguments.data()};
            for (const Lane lane : lanes) {
                if (lane != lanes[0] && is_stopped_()) throw Stopped();
                if (lane >= lanes_.size()) lanes_.resize(lane + 1);
                auto& [context, results] = lanes_[lane];
                if (!context) context = session_->attr("start")();
                results.resize(function.results.words());
                cursor.out = results.data();
                function.results.write_results(cursor, context[index](*function.inputs.read(cursor)));
                ++answered_;
            }
        };
        call_python(call_each, is_stopped_);
    }

    std::optional<std::size_t> lanes_answered() const override { return answered_; }

    void wait(Lanes lanes, std::span<Word> results) override {
        Word* next = results.data();
        for (const Lane lane : lanes)
            next = std::copy(lanes_[lane].results.begin(), lanes_[lane].results.end(), next);
    }

    void reset(Lanes lanes) noexcept override {
        const nb::gil_scoped_acquire gil;
        for (const Lane lane : lanes) {
            if (lane < lanes_.size()) lanes_[lane].context.reset();
        }
    }

    void reset_all() noexcept override {
        const nb::gil_scoped_acquire gil;
        for (State& lane : lanes_) lane.context.reset();
    }

  private:
    struct State {
        /// A callable for each function.
        nb::object context;
        std::vector<Word> results;
    };

    Visit visit_;
    std::span<const Function> functions_;
    std::function<bool()> is_stopped_;
    Held session_;
    std::vector<State> lanes_;
    std::size_t answered_ = 0;
};

class PythonModule : public modules::Module {
  public:
    /// `load` gets a tuple for each lookup: its key, and the names of the types that it takes and gives.
    PythonModule(const std::function<nb::object(nb::list)>& load, std::span<const Lookup> lookups) {
        const auto names = [](std::span<const Type> row) {
            nb::list list;
            for (const Type& type : row) list.append(to_str(to_string(type)));
            return list;
        };
        call_python([&] {
            nb::list wanted;
            for (const auto& [key, signature] : lookups) {
                const auto* const name = std::get_if<std::string>(&key);
                wanted.append(nb::make_tuple(
                    name != nullptr ? nb::object(to_str(*name)) : nb::int_(std::get<Word>(key)),
                    names(signature.inputs()), names(signature.outputs())));
                functions_.push_back({Converter(Term::sum({signature.type()[0]})),
                                      Converter(Term::sum({signature.type()[1]}))});
            }
            module_ = hold(load(wanted));
            most_lanes_ = nb::cast<std::size_t>(module_->attr("most_lanes"));
        });
    }

    std::unique_ptr<modules::Session> open(const StopFlag& stop) const override {
        return std::make_unique<PythonSession>(*module_, functions_, stop);
    }
    std::size_t most_lanes() const override { return most_lanes_; }

  private:
    Held module_;
    std::vector<Function> functions_;
    std::size_t most_lanes_ = 1;
};

void supply_module(ModuleOptions& options, const std::string& name, const nb::object& load) {
    detail::PythonHooks::edit(options).modules[name] =
        [load = hold(load)](const std::optional<std::string>& config, std::span<const Lookup> lookups) {
            const auto load_with_config = [&](nb::list wanted) {
                return (*load)(config ? nb::object(nb::bytes(config->data(), config->size())) : nb::none(),
                               wanted);
            };
            return std::make_unique<PythonModule>(load_with_config, lookups);
        };
}

void set_wasm_loader(ModuleOptions& options, const nb::object& load) {
    detail::PythonHooks::edit(options).load_wasm = [load = hold(load)](const std::string& path,
                                                                       std::span<const Lookup> lookups) {
        return std::make_unique<PythonModule>(
            [&](nb::list wanted) { return (*load)(nb::bytes(path.data(), path.size()), wanted); }, lookups);
    };
}

}  // namespace

void bind_modules(nb::module_& module) {
    module.def("supply_module", supply_module);
    module.def("set_wasm_loader", set_wasm_loader);
}

}  // namespace hugrun::python
