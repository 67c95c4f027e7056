// Shots and summaries as bytes, for pickling between processes with the same build.

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "python/core/shots.hpp"
#include "runtime/modules/journal.hpp"
#include "runtime/states/kinds.hpp"

namespace hugrun::python {
namespace {

/// Writes or reads values, so that one description of a type serves both ways.
template <class Derived>
class Archive {
  public:
    template <class... Values>
    void operator()(Values&... values) {
        (visit(values), ...);
    }

  private:
    template <class Value>
    requires std::is_scalar_v<Value>
    void visit(Value& value) { static_cast<Derived&>(*this).bytes(&value, sizeof value); }

    template <class Items>
    requires requires(Items items) { items.resize(0); }
    void visit(Items& items) {
        std::size_t size = items.size();
        visit(size);
        items.resize(size);
        if constexpr (std::is_scalar_v<typename Items::value_type>) {
            if (size > 0) static_cast<Derived&>(*this).bytes(items.data(), size * sizeof items[0]);
        } else {
            for (auto& item : items) visit(item);
        }
    }

    template <class Value>
    void visit(std::optional<Value>& value) {
        bool is_there = value.has_value();
        visit(is_there);
        if (is_there) visit(value ? *value : value.emplace());
    }

    void visit(Datum& datum) {
        static const Datum kBlanks[] = {{false}, {std::int64_t{}}, {std::uint64_t{}},
                                        {0.0},   {std::string()},  {Datum::List()}};
        std::size_t index = datum.value.index();
        visit(index);
        if (index != datum.value.index()) datum = kBlanks[index % std::size(kBlanks)];
        std::visit([this](auto& value) { this->visit(value); }, datum.value);
    }

    void visit(Output& output) { (*this)(output.tag, output.datum); }
    void visit(SourceLine& source) { (*this)(source.file, source.line, source.column); }
    void visit(StackFrame& frame) { (*this)(frame.function, frame.node.index, frame.source); }
    void visit(Shot& shot) {
        (*this)(shot.index, shot.outputs, shot.ending, shot.returned, shot.code, shot.message, shot.stack,
                shot.calls_left_out);
    }
    void visit(Divergence& at) { (*this)(at.place, at.parted, at.split, at.merged, at.kept_apart); }
    void visit(DecoderCounts& counts) { static_cast<Derived&>(*this).bytes(&counts, sizeof counts); }
    void visit(Decode& seen) { (*this)(seen.detectors, seen.faults, seen.observables, seen.converged); }
    void visit(DecoderCall& call) {
        (*this)(call.shot, call.function, call.arguments, call.result, call.decode);
    }
    void visit(ShotDurations& times) { static_cast<Derived&>(*this).bytes(&times, sizeof times); }
    void visit(RunSummary& run) {
        (*this)(run.simulator, run.largest_group, run.divergences, run.decoders, run.decoder_log,
                run.fidelity, run.durations);
    }
    void visit(Shots::Site& site) { (*this)(site.tag, site.kind, site.length); }
    void visit(Shots::Rows& rows) { (*this)(rows.site, rows.places, rows.bytes, rows.others); }
    void visit(Shots::Part& part) { (*this)(part.first, part.size, part.outputs, part.endings); }
};

struct Writer : Archive<Writer> {
    std::string out;

    void bytes(const void* data, std::size_t size) { out.append(static_cast<const char*>(data), size); }
};

struct Reader : Archive<Reader> {
    std::string_view in;

    void bytes(void* data, std::size_t size) {
        if (size > in.size()) throw std::invalid_argument("the pickled result is cut short");
        std::memcpy(data, in.data(), size);
        in.remove_prefix(size);
    }
};

}  // namespace

std::string Shots::save() {
    Writer writer;
    writer(sites_, endings_, parts_, panicked_);
    return std::move(writer.out);
}

Shots Shots::load(std::string_view saved) {
    Shots shots(std::nullopt);
    Reader{{}, saved}(shots.sites_, shots.endings_, shots.parts_, shots.panicked_);
    return shots;
}

std::string save_summary(RunSummary summary) {
    Writer writer;
    writer(summary);
    return std::move(writer.out);
}

RunSummary join_summaries(std::span<const std::string_view> saved) {
    RunSummary whole;
    for (const std::string_view bytes : saved) {
        RunSummary part;
        Reader{{}, bytes}(part);
        if (part.simulator)
            whole.simulator = quantum::later_of(*part.simulator, whole.simulator.value_or(*part.simulator));
        if (part.fidelity) whole.fidelity = std::min(*part.fidelity, whole.fidelity.value_or(1));
        whole.largest_group = std::max(whole.largest_group, part.largest_group);
        whole.durations.add(part.durations);
        for (const Divergence& more : part.divergences) {
            auto total = std::ranges::find(whole.divergences, more.place, &Divergence::place);
            if (total == whole.divergences.end()) total = whole.divergences.insert(total, {more.place});
            total->parted += more.parted;
            total->split += more.split;
            total->merged += more.merged;
            total->kept_apart += more.kept_apart;
        }
        modules::Journal journal;
        journal.counts = std::move(part.decoders);
        journal.calls = std::move(part.decoder_log);
        modules::add_up(journal, whole.decoders, whole.decoder_log);
    }
    return whole;
}

}  // namespace hugrun::python
