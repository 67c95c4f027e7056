// Decoders that are written in Python, and what Python needs of the readers and reports of `cudaq-qec`.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <cstring>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "hugrun/runtime/program.hpp"
#include "python/core/calls.hpp"
#include "runtime/decoders/config/config.hpp"
#include "runtime/decoders/config/error_model.hpp"
#include "runtime/modules/python_hooks.hpp"
#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::python {
namespace {

using namespace decoders;

nb::list rows_of(const SparseMatrix& matrix) {
    nb::list rows;
    for (std::size_t row = 0; row < matrix.rows(); ++row)
        rows.append(Indices(matrix[row].begin(), matrix[row].end()));
    return rows;
}

/// `whole` is the problem that a window's is a part of.
nb::object to_python(const Problem& problem, nb::handle whole = nb::none()) {
    return nb::module_::import_("hugrun._decoder_model")
        .attr("Problem")(rows_of(problem.detectors_of), rows_of(problem.observables_of), problem.detectors(),
                         problem.observables(), problem.priors, to_str(problem.stim_dem), whole,
                         problem.first_detector, problem.whole_faults);
}

/// Converts problems, and the whole problem only once for all of its windows. It needs the GIL.
class ProblemConverter {
  public:
    nb::object convert(const Problem& problem) {
        if (!problem.whole) return to_python(problem);
        if (last_whole_.lock() != problem.whole) {
            converted_ = hold(to_python(*problem.whole));
            last_whole_ = problem.whole;
        }
        const Held whole = converted_;
        return to_python(problem, *whole);
    }

  private:
    std::weak_ptr<const Problem> last_whole_;
    Held converted_;
};

/// Converts a decoder's arguments, in which scalars stay text.
nb::object to_python(const Yaml& node) {
    if (node.is_list()) {
        nb::list items;
        for (const Yaml& item : node.items()) items.append(to_python(item));
        return items;
    }
    if (!node.is_mapping()) return to_str(node.text());
    nb::dict members;
    for (const auto& [key, value] : node.members()) {
        if (node.find(key)) members[to_str(key)] = to_python(value);
    }
    return members;
}

void in_python(const std::string& type, const std::function<void()>& work,
               const std::function<bool()>& is_stopped = {}) {
    try {
        call_python(work, is_stopped);
    } catch (const Error& error) {
        if (error.code() != Code::OpFailed) throw;
        fail(error.code(), "the decoder {} failed: {}", printable(type), error.what());
    }
}

class PythonDecoder : public Decoder {
  public:
    PythonDecoder(std::string type, const Problem& problem, nb::object decode)
        : type_(std::move(type)), shape_{{}, {problem.observables()}}, decode_(hold(std::move(decode))) {}

    /// The worker takes a batch in parts that grow while they are quick, so that a slow decoder can be
    /// stopped.
    Worker start(const StopFlag& stop) const override {
        return [this, &stop, part = std::size_t{16}](const BitMatrix& syndromes) mutable {
            Verdicts verdicts(syndromes.rows(), shape_);
            verdicts.faults.clear();
            for (std::size_t first = 0; first < syndromes.rows();) {
                if (stop) throw Stopped();
                const auto start = std::chrono::steady_clock::now();
                const std::size_t count = std::min(part, syndromes.rows() - first);
                in_python(
                    type_, [&] { decode(syndromes, first, count, verdicts); }, [&] { return stop.load(); });
                first += count;
                if (count == part && std::chrono::steady_clock::now() - start < kQuick) part *= 4;
            }
            return verdicts;
        };
    }

  private:
    static constexpr std::chrono::milliseconds kQuick{250};

    void decode(const BitMatrix& syndromes, std::size_t first, std::size_t count, Verdicts& verdicts) const {
        const nb::object found =
            (*decode_)(nb::bytes(syndromes[first].data(), count * syndromes.stride() * sizeof(Word)), count);
        const auto copy = [](nb::handle from, auto to) {
            const auto bytes = nb::cast<nb::bytes>(from);
            if (bytes.size() != to.size_bytes()) throw std::length_error("a decoder's verdicts do not fit");
            std::copy_n(bytes.c_str(), bytes.size(), reinterpret_cast<char*>(to.data()));
        };
        const std::size_t stride = verdicts.flips.stride();
        copy(found[0], verdicts.flips.words().subspan(first * stride, count * stride));
        copy(found[1], std::span(verdicts.converged).subspan(first, count));
    }

    std::string type_;
    /// Only the number of observables is filled in.
    Problem shape_;
    Held decode_;
};

void set_guests(ModuleOptions& options, std::optional<std::string> config, nb::object make) {
    detail::PythonHooks::edit(options).decoders = std::make_shared<PythonHooks>(PythonHooks{
        std::move(config),
        [make = hold(std::move(make)), converter = std::make_shared<ProblemConverter>()](
            const std::string& type, const Problem& problem, const std::string& merge_strategy) {
            std::unique_ptr<Decoder> decoder;
            in_python(type, [&] {
                nb::object decode = (*make)(to_str(type), converter->convert(problem), merge_strategy);
                if (nb::isinstance<nb::str>(decode))
                    fail(Code::InvalidConfig, "{}", nb::cast<std::string>(decode));
                if (!decode.is_none())
                    decoder = std::make_unique<PythonDecoder>(type, problem, std::move(decode));
            });
            return decoder;
        }});
}

nb::tuple read_decoders(const std::string& path) {
    std::vector<std::string> notes;
    nb::list entries;
    for (const Entry& entry : read_config(read_file(path, Yaml::kMostBytes), path, notes)) {
        const std::optional<Yaml> args = entry.source.find("decoder_custom_args");
        if (args && !args->is_mapping()) args->reject("expected a mapping");
        entries.append(nb::make_tuple(to_str(entry.source["type"].text()), to_python(entry.problem),
                                      rows_of(entry.bits_of), entry.bits_of.columns,
                                      args ? to_python(*args) : nb::dict()));
    }
    return nb::make_tuple(entries, notes);
}

nb::list counts_of(const RunSummary& summary) {
    nb::list rows;
    for (const DecoderCounts& counts : summary.decoders) {
        rows.append(nb::make_tuple(counts.id, counts.decodes, counts.unconverged, counts.early_reads,
                                   counts.leftovers, counts.excess_bits));
    }
    return rows;
}

nb::list log_of(const RunSummary& summary) {
    nb::list rows;
    for (const DecoderCall& call : summary.decoder_log) {
        const std::optional<Decode>& decode = call.decode;
        rows.append(nb::make_tuple(
            call.shot, call.function, call.arguments, call.result,
            decode ? nb::make_tuple(decode->detectors, decode->faults, decode->observables, decode->converged)
                   : nb::tuple(),
            to_string(call)));
    }
    return rows;
}

}  // namespace

void bind_decoders(nb::module_& module) {
    module.def("set_guests", set_guests, nb::arg(), nb::arg().none(), nb::arg());
    module.def("read_decoders", read_decoders);
    module.def("read_error_model", [](const std::string& text, const std::string& subject, bool splits) {
        return to_python(read_error_model(text, subject, splits));
    });
    module.def("replace_file", [](const std::string& path, const nb::bytes& contents) {
        replace_file(path, {contents.c_str(), contents.size()});
    });
    module.def("decoder_counts", counts_of);
    module.def("decoder_log", log_of);
    module.def("decoder_warnings", [](const std::vector<std::uint64_t>& row) {
        return warnings_of({row.at(0), row.at(1), row.at(2), row.at(3), row.at(4), row.at(5)});
    });
}

}  // namespace hugrun::python
