// `dem_chunks` gives a model a round at a time. Each round is a *phase*, whose faults flip the detectors of
// two *seams*: this round's, and the next one's.

#include <map>

#include "extension/fail.hpp"
#include "runtime/decoders/config/config.hpp"

namespace hugrun::decoders {
namespace {

/// The matrices have a row for each fault.
struct Phase {
    Yaml spec;
    SparseMatrix now = {};
    SparseMatrix next = {};
    SparseMatrix observables_of = {};
    std::vector<double> priors = {};
    const Phase* successor = nullptr;
    bool has_predecessor = false;
};

Phase read_phase(const Yaml& spec, const Yaml& seam) {
    spec.allow_only({"num_faults", "H_sparse", "seam_specs", "O_sparse", "error_rates"});
    const std::size_t faults = spec["num_faults"].integer(1, kMostIndices);
    Phase phase{.spec = spec, .priors = read_reals(spec["error_rates"], faults, 0, 1)};
    const auto matrix = [&](const Yaml& holder, std::string_view key) {
        const std::optional<Yaml> list = holder.find(key);
        return (list ? read_rows(*list, faults) : SparseMatrix{faults}).transposed();
    };
    phase.now = phase.next = matrix(spec, "H_sparse");
    phase.observables_of = matrix(spec, "O_sparse");
    const std::optional<Yaml> seams = spec.find("seam_specs");
    for (const Yaml& one : seams ? seams->items() : std::vector<Yaml>()) {
        one.allow_only({"name", "spec"});
        one["spec"].allow_only({"H_sparse", "O_sparse"});
        if (matrix(one["spec"], "O_sparse").columns != 0)
            one["spec"]["O_sparse"].reject("this belongs to the phase, not to a seam");
        SparseMatrix& side =
            one["name"].one_of({seam["to"].text(), seam["from"].text()}) == 0 ? phase.now : phase.next;
        if (side.columns != 0) one.reject("this seam has its H_sparse already");
        side = matrix(one["spec"], "H_sparse");
    }
    return phase;
}

/// The connections make one chain, in which one phase may repeat to make up `num_rounds`.
std::vector<const Phase*> rounds_of(const Yaml& chunks, std::map<std::string_view, Phase>& phases) {
    const Yaml connections = chunks["connections"];
    const auto named = [&](const Yaml& name) -> Phase& {
        if (!phases.contains(name.text())) name.reject("no phase has this name");
        return phases.at(name.text());
    };
    const Phase* repeated = nullptr;
    std::size_t length = 1;
    for (const Yaml& connection : connections.items()) {
        connection.allow_only({"from", "to"});
        Phase& from = named(connection["from"]);
        Phase& to = named(connection["to"]);
        if (&from == &to) {
            if (std::exchange(repeated, &from) != nullptr) connection.reject("only one phase may repeat");
            continue;
        }
        if (std::exchange(from.successor, &to) != nullptr || std::exchange(to.has_predecessor, true))
            connection.reject("the phases must make one chain");
        ++length;
    }
    const Phase* phase = repeated;
    for (const auto& [name, candidate] : phases) {
        if (candidate.successor != nullptr && !candidate.has_predecessor) phase = &candidate;
    }
    if (phase == nullptr || phase->has_predecessor) connections.reject("the phases must make one chain");
    const auto least = static_cast<std::int64_t>(std::max<std::size_t>(length, 2));
    const std::size_t count =
        repeated == nullptr ? length : chunks["num_rounds"].integer(least, kMostIndices);
    std::vector<const Phase*> rounds;
    for (; phase != nullptr; phase = phase->successor)
        rounds.insert(rounds.end(), phase == repeated ? 1 + count - length : 1, phase);
    if (rounds.size() != count) connections.reject("the phases must make one chain");
    return rounds;
}

/// Returns the number of detectors in a round.
std::size_t check_sizes(const Yaml& chunks, const std::vector<const Phase*>& rounds) {
    const std::size_t width = rounds[0]->now.columns;
    const std::size_t observables = rounds[0]->observables_of.columns;
    std::size_t faults = 0;
    std::size_t ones = 0;
    for (const Phase* const& phase : rounds) {
        if (width == 0) phase->spec.reject("the first round has no detectors");
        if (phase->now.columns != width || (&phase != &rounds.back() && phase->next.columns != width))
            phase->spec.reject(
                fmt::format("each seam must have {}, as the first does", counted(width, "row")));
        if (phase->observables_of.columns != observables)
            phase->spec.reject(
                fmt::format("O_sparse must have {}, as in the first phase", counted(observables, "row")));
        faults += phase->priors.size();
        ones += phase->now.ones.size() + phase->next.ones.size() + phase->observables_of.ones.size();
    }
    if (std::max(faults, width * rounds.size()) > kMostIndices || ones > kMostOnes)
        chunks.reject(fmt::format("the model passes the limit of {} detectors or faults, or {} ones",
                                  kMostIndices, kMostOnes));
    return width;
}

}  // namespace

void expand_chunks(const Yaml& chunks, Entry& entry) {
    chunks.allow_only({"seam", "connections", "num_rounds", "phases"});
    chunks["seam"].allow_only({"from", "to"});
    std::map<std::string_view, Phase> phases;
    for (const Yaml& phase : chunks["phases"].items()) {
        phase.allow_only({"name", "spec"});
        if (!phases.emplace(phase["name"].text(), read_phase(phase["spec"], chunks["seam"])).second)
            phase["name"].reject("an earlier phase has this name");
    }
    const std::vector<const Phase*> rounds = rounds_of(chunks, phases);
    const std::size_t width = check_sizes(chunks, rounds);

    Problem& problem = entry.problem;
    problem.detectors_of.columns = entry.bits_of.columns = width * rounds.size();
    problem.observables_of.columns = rounds[0]->observables_of.columns;
    for (std::size_t first = 0; const Phase* phase : rounds) {
        for (std::size_t fault = 0; fault < phase->priors.size(); ++fault) {
            Indices detectors;
            for (const Index row : phase->now[fault]) detectors.push_back(first + row);
            for (const Index row : phase->next[fault]) {
                if (first + width < problem.detectors()) detectors.push_back(first + width + row);
            }
            problem.detectors_of.add_row(detectors);
            problem.observables_of.add_row(phase->observables_of[fault]);
            problem.priors.push_back(phase->priors[fault]);
        }
        first += width;
    }
    // A detector compares a measurement with the one of the round before.
    for (Index bit = 0; bit < problem.detectors(); ++bit)
        entry.bits_of.add_row(bit < width ? Indices{bit} : Indices{static_cast<Index>(bit - width), bit});
}

}  // namespace hugrun::decoders
