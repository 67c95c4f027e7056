// A program with no loops or branches, built an op at a time with no need of upstream's packages.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hugrun/extension/gpu.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/graph/package.hpp"
#include "python/core/bindings.hpp"
#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/decoders/session.hpp"

namespace hugrun::python {
namespace {

using decoders::Function;

constexpr std::string_view kCircuitKey = "hugrun.stim_circuit";

class StraightLine {
  public:
    /// Python knows a wire by its place in `wires_`.
    using Handle = std::size_t;
    using Handles = std::vector<Handle>;

    Handles op(const std::string& name, const Handles& inputs) {
        return handles(main_.add(name, wires(inputs)).outputs);
    }
    Handle real(double value) { return handles({main_.load(Constant::float64(value))})[0]; }
    Handle boolean(bool value) { return handles({main_.load(Constant::boolean(value))})[0]; }

    void output(const std::string& tag, const Handles& bits) {
        const Term length = Term::nat(bits.size());
        const Added array = main_.add("collections.array.new_array", wires(bits), {length, types::boolean()});
        keep_in_order(
            main_.add("tket.result.result_array_bool", array.outputs, {Term::string(tag), length}).node);
    }

    /// Ends the shot with the signal 1 if the bit is set.
    void exit_if(Handle bit, const std::string& message) {
        std::vector<RegionBuilder> cases = main_.conditional(wires_.at(bit), {}, {});
        cases[1].add("prelude.exit", {cases[1].load(Constant::error(1, message))},
                     {Term::list({}), Term::list({})});
        cases[0].finish();
        keep_in_order(cases[1].finish().node);
    }

    /// Sends up to 64 bits to a decoder.
    void enqueue(std::uint64_t decoder, const Handles& bits, std::uint64_t tag) {
        Wire word = integer(0);
        std::uint64_t place = 0;
        for (const Wire bit : wires(bits)) {
            const Added wide = main_.add("arithmetic.int.iwiden_u",
                                         main_.add("arithmetic.conversions.ifrombool", {bit}).outputs,
                                         {Term::nat(0), Term::nat(6)});
            word = arithmetic("ior", word, arithmetic("ishl", wide[0], integer(place++)));
        }
        call(Function::Enqueue, {integer(decoder), integer(bits.size()), word, integer(tag)});
    }

    Handles corrections(std::uint64_t decoder, std::uint64_t count) {
        const Wire word = call(Function::GetCorrections, {integer(decoder), integer(count), integer(1)})[1];
        Wires bits;
        for (std::uint64_t place = 0; place < count; ++place) {
            bits.push_back(
                arithmetic("ine", arithmetic("iand", word, integer(std::uint64_t{1} << place)), integer(0)));
        }
        return handles(bits);
    }

    /// Returns the envelope, which keeps any JSON about its Stim circuit. Nothing can be added afterwards.
    nb::bytes finish(const std::optional<std::string>& circuit) {
        if (context_) main_.add(gpu::dispose_context(), {*context_});
        main_.finish();
        if (circuit) graph_.add_metadata(Graph::root(), {Term::string(kCircuitKey), Term::string(*circuit)});
        // Other tools know the standard extensions, but not hugrun's own.
        Package package{.extensions = {Extension::from_json(Registry().find("hugrun.noise")->to_json())}};
        package.modules.push_back(std::move(graph_));
        const std::string envelope = write_package(package, {.compress = true});
        return nb::bytes(envelope.data(), envelope.size());
    }

  private:
    void keep_in_order(Node effect) {
        if (last_effect_) main_.order(*last_effect_, effect);
        last_effect_ = effect;
    }

    Wires wires(const Handles& handles) const {
        Wires found;
        for (const Handle handle : handles) found.push_back(wires_.at(handle));
        return found;
    }

    Handles handles(const Wires& wires) {
        Handles made;
        for (const Wire wire : wires) {
            made.push_back(wires_.size());
            wires_.push_back(wire);
        }
        return made;
    }

    Wire integer(std::uint64_t value) {
        const auto [entry, is_new] = integers_.try_emplace(value);
        if (is_new) entry->second = main_.load(Constant::unsigned_integer(value));
        return entry->second;
    }

    Wire arithmetic(const std::string& op, Wire left, Wire right) {
        return main_.add("arithmetic.int." + op, {left, right}, {Term::nat(6)})[0];
    }

    Wire open_context() {
        const Row context = {gpu::context()};
        std::vector<RegionBuilder> cases = main_.conditional(
            main_.add(gpu::get_context(), {main_.load(Constant::usize(0))})[0], {}, context);
        const Wire error = cases[0].load(Constant::error(1, "the decoder has no context to give"));
        cases[0].finish(
            cases[0].add("prelude.panic", {error}, {Term::list({}), Term::list(context)}).outputs);
        return cases[1].finish(cases[1].inputs())[0];
    }

    Added call(Function function, Wires arguments) {
        const decoders::FunctionRow& row = decoders::kFunctions[static_cast<std::size_t>(function)];
        const Row inputs(row.arguments, types::integer());
        const Row outputs(row.results, types::integer());
        const Wire found = main_.add(gpu::lookup_by_id(row.ui64_id, inputs, outputs),
                                     {main_.load(gpu::module_constant(decoders::kModuleName))})[0];
        arguments.insert(arguments.begin(), {context_ ? *context_ : open_context(), found});
        Added read =
            main_.add(gpu::read_result(outputs), main_.add(gpu::call(inputs, outputs), arguments).outputs);
        context_ = read[0];
        return read;
    }

    Graph graph_;
    RegionBuilder main_ = RegionBuilder::function(graph_, "main", Signature(), Visibility::Public);
    Wires wires_;
    std::map<std::uint64_t, Wire> integers_;
    std::optional<Wire> context_;
    std::optional<Node> last_effect_;
};

/// Returns what `StraightLine::finish` was given, if it made this envelope.
std::optional<std::string> stim_circuit_of(const nb::bytes& envelope, const Registry& registry) {
    const Package package = read_package({envelope.c_str(), envelope.size()},
                                         {.registry = registry, .skip_built_in_definitions = true});
    if (package.modules.size() != 1) return std::nullopt;
    const std::optional<std::string_view> json = package.modules[0].metadata(Graph::root(), kCircuitKey);
    return json ? std::optional<std::string>(*json) : std::nullopt;
}

}  // namespace

void bind_straight_line(nb::module_& module) {
    nb::class_<StraightLine>(module, "StraightLine")
        .def(nb::init<>())
        .def("op", &StraightLine::op)
        .def("real", &StraightLine::real)
        .def("boolean", &StraightLine::boolean)
        .def("output", &StraightLine::output)
        .def("exit_if", &StraightLine::exit_if)
        .def("enqueue", &StraightLine::enqueue)
        .def("corrections", &StraightLine::corrections)
        .def("finish", &StraightLine::finish, nb::arg("circuit").none());
    module.def("stim_circuit_of", stim_circuit_of);
}

}  // namespace hugrun::python
