// Shots as Python objects and as NumPy's buffers.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/core/bindings.hpp"
#include "python/core/shots.hpp"

namespace hugrun::python {
namespace {

struct Converter {
    bool bools_as_ints;

    nb::object operator()(bool value) const { return bools_as_ints ? nb::cast(int{value}) : nb::cast(value); }
    nb::object operator()(const std::string& value) const { return to_str(value); }
    nb::object operator()(const Datum& datum) const { return std::visit(*this, datum.value); }

    nb::object operator()(const Datum::List& items) const {
        nb::list list;
        for (const Datum& item : items) list.append((*this)(item));
        return list;
    }

    template <class Number>
    nb::object operator()(Number value) const {
        return nb::cast(value);
    }
};

/// Returns a shot's tags and values. The index after the last shot that finished gives the one that
/// panicked, if any. With `for_selene`, bools are ints and what the entry point returned is left out.
nb::list entries(const Shots& shots, std::size_t index, bool for_selene) {
    const Shot shot = index == shots.size() && shots.panicked() ? *shots.panicked() : shots.at(index);
    const Converter convert{for_selene};
    nb::list list;
    for (const Output& output : shot.outputs)
        list.append(nb::make_tuple(to_str(output.tag), convert(output.datum)));
    if (!shot.returned.empty() && !for_selene) list.append(nb::make_tuple("return", convert(shot.returned)));
    if (shot.ending == Ending::Exited)
        list.append(nb::make_tuple(to_str("exit: " + shot.message), shot.code));
    return list;
}

nb::object panic(const Shots& shots) {
    if (!shots.panicked()) return nb::none();
    const Shot& shot = *shots.panicked();
    nb::list stack;
    for (const StackFrame& frame : shot.stack) {
        if (!frame.source) continue;
        stack.append(nb::make_tuple(to_str(frame.function), to_str(frame.source->file), frame.source->line,
                                    frame.source->column));
    }
    return nb::make_tuple(shot.code, to_str(shot.message), to_str(describe_panic(shot)), stack);
}

/// Lists each tag with the NumPy dtype of its outputs (None for states) and, for arrays, their length.
nb::list sites(const Shots& shots) {
    constexpr const char* kTypes[] = {"bool", "int64", "uint64", "float64"};
    nb::list list;
    for (const auto& [tag, kind, length] : shots.sites()) {
        const nb::object type =
            kind == Column::Kind::Other ? nb::none() : nb::cast(kTypes[static_cast<int>(kind)]);
        list.append(nb::make_tuple(to_str(tag), type, length));
    }
    return list;
}

/// Calls `visit(shot, rows, row)` for each output of a site, by shot and then in program order.
template <class Visit>
void for_each_output(const Shots& shots, std::uint32_t site, Visit visit) {
    std::vector<std::tuple<std::size_t, const Shots::Rows*, std::size_t>> outputs;
    for (const Shots::Part& part : shots.parts()) {
        outputs.clear();
        for (const Shots::Rows& rows : part.outputs) {
            for (std::size_t row = 0; rows.site == site && row < part.count(rows); ++row)
                outputs.emplace_back(part.first + rows.place(row), &rows, row);
        }
        if (!std::ranges::is_sorted(outputs)) std::ranges::sort(outputs);
        for (const auto& [shot, rows, row] : outputs) visit(shot, *rows, row);
    }
}

std::size_t count_outputs(const Shots& shots, std::uint32_t site) {
    std::size_t count = 0;
    for (const Shots::Part& part : shots.parts())
        for (const Shots::Rows& rows : part.outputs) count += rows.site == site ? part.count(rows) : 0;
    return count;
}

/// Returns how many outputs the site has, and their values.
nb::tuple values(const Shots& shots, std::uint32_t site) {
    const std::size_t each = shots.sites()[site].bytes();
    const std::size_t count = count_outputs(shots, site);
    nb::bytearray buffer;
    buffer.resize(count * each);
    auto* out = static_cast<char*>(buffer.data());
    for_each_output(shots, site, [&](std::size_t, const Shots::Rows& rows, std::size_t row) {
        out = std::copy_n(rows.bytes.data() + row * each, each, out);
    });
    return nb::make_tuple(count, buffer);
}

nb::bytearray owners(const Shots& shots, std::uint32_t site) {
    std::vector<std::int64_t> indices;
    for_each_output(shots, site,
                    [&](std::size_t shot, const Shots::Rows&, std::size_t) { indices.push_back(shot); });
    return nb::bytearray(indices.data(), indices.size() * sizeof indices[0]);
}

/// Returns the distinct masks of the chosen shots, and for each shot the index of its own. Both the shots and
/// those indices are 32-bit integers.
nb::tuple masks(const Shots& shots, const std::vector<std::string>& tags, const nb::bytes& chosen) {
    std::unordered_map<std::string, std::int32_t> index_of;
    nb::list distinct;
    std::vector<std::int32_t> indices(chosen.size() / sizeof(std::int32_t));
    std::copy_n(chosen.c_str(), indices.size() * sizeof indices[0], reinterpret_cast<char*>(indices.data()));
    auto next = indices.begin();
    for (const std::string& mask : shots.masks(tags, indices)) {
        const auto [entry, is_new] = index_of.try_emplace(mask, index_of.size());
        if (is_new) distinct.append(to_str(mask));
        *next++ = entry->second;
    }
    return nb::make_tuple(distinct, nb::bytes(indices.data(), indices.size() * sizeof indices[0]));
}

}  // namespace

void bind_results(nb::module_& module) {
    module.def("save_summary", [](const RunSummary& summary) { return to_bytes(save_summary(summary)); });
    module.def("join_summaries", [](const nb::list& saved) {
        std::vector<std::string_view> parts;
        for (const nb::handle each : saved) {
            const auto bytes = nb::cast<nb::bytes>(each);
            parts.emplace_back(bytes.c_str(), bytes.size());
        }
        return join_summaries(parts);
    });
    nb::class_<Shots>(module, "Shots")
        .def("__init__", [](Shots* shots) { new (shots) Shots(std::nullopt); })
        .def("__len__", &Shots::size)
        .def("append", &Shots::append)
        .def("flags", [](const Shots& shots,
                         const std::vector<std::string>& tags) { return to_bytes(shots.flags(tags)); })
        .def("masks", masks)
        .def("__getstate__", [](Shots& shots) { return to_bytes(shots.save()); })
        .def("__setstate__",
             [](Shots& shots, const nb::bytes& saved) {
                 new (&shots) Shots(Shots::load({saved.c_str(), saved.size()}));
             })
        .def("entries", entries)
        .def("panic", panic)
        .def("sites", sites)
        .def("values", values)
        .def("owners", owners)
        .def("distinct", &Shots::distinct, nb::arg().none(), nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace hugrun::python
