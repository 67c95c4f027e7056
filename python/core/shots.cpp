#include "python/core/shots.hpp"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "python/core/bindings.hpp"

namespace hugrun::python {

void Shots::add(const Shot& shot) {
    std::vector<Output>& outputs = shots_.emplace_back(shot).outputs;
    if (!kept_) return;
    std::erase_if(outputs, [&](const Output& output) { return std::ranges::count(*kept_, output.tag) == 0; });
}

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

/// With `for_selene`, bools are ints and what the entry point returned is left out.
nb::list entries(const Shots& shots, std::size_t index, bool for_selene) {
    const Shot& shot = shots.all().at(index);
    const Converter convert{for_selene};
    nb::list list;
    for (const Output& output : shot.outputs)
        list.append(nb::make_tuple(to_str(output.tag), convert(output.datum)));
    if (!shot.returned.empty() && !for_selene) list.append(nb::make_tuple("return", convert(shot.returned)));
    if (shot.ending == Ending::Exited)
        list.append(nb::make_tuple(to_str("exit: " + shot.message), shot.code));
    return list;
}

/// A shot that panicked is the last, and is not among those that finished.
std::size_t finished(const Shots& shots) {
    return shots.all().size() -
           (!shots.all().empty() && shots.all().back().ending == Ending::Panicked ? 1 : 0);
}

nb::object panic(const Shots& shots) {
    if (finished(shots) == shots.all().size()) return nb::none();
    const Shot& shot = shots.all().back();
    nb::list stack;
    for (const StackFrame& frame : shot.stack) {
        if (!frame.source) continue;
        stack.append(nb::make_tuple(to_str(frame.function), to_str(frame.source->file), frame.source->line,
                                    frame.source->column));
    }
    return nb::make_tuple(shot.code, to_str(shot.message), to_str(describe_panic(shot)), stack);
}

nb::list tags(const Shots& shots) {
    std::unordered_set<std::string_view> seen;
    nb::list list;
    for (std::size_t i = 0; i < finished(shots); ++i) {
        for (const Output& output : shots.all()[i].outputs)
            if (seen.insert(output.tag).second) list.append(to_str(output.tag));
    }
    return list;
}

/// For each distinct shot, the first that is like it and how many are.
nb::list distinct(const Shots& shots) {
    std::unordered_map<std::string, std::size_t> rows;
    std::vector<std::pair<std::size_t, std::size_t>> counts;
    for (std::size_t i = 0; i < finished(shots); ++i) {
        const auto [row, is_new] = rows.try_emplace(to_json(shots.all()[i]), counts.size());
        if (is_new) counts.emplace_back(i, 0);
        ++counts[row->second].second;
    }
    nb::list list;
    for (const auto& [first, count] : counts) list.append(nb::make_tuple(first, count));
    return list;
}

/// Every output with one tag, laid out for NumPy.
class Column {
  public:
    Column(const Shots& shots, const std::string& tag) {
        for (std::size_t i = 0; i < finished(shots); ++i) {
            for (const Output& output : shots.all()[i].outputs)
                if (output.tag == tag) add(output, i);
        }
    }

    /// The dtype, the length of each array or None, the values, and the position of each one's shot.
    nb::tuple to_python() const {
        return nb::make_tuple(kTypes[type_.value_or(0)], length_,
                              nb::bytearray(values_.data(), values_.size()),
                              nb::bytearray(shots_.data(), shots_.size() * sizeof shots_[0]));
    }

  private:
    /// By their order in `Datum`.
    static constexpr const char* kTypes[] = {"bool", "int64", "uint64", "float64"};

    void add(const Output& output, std::size_t shot) {
        const auto refuse = [&](std::string_view why) {
            throw nb::value_error(
                fmt::format("the outputs tagged '{}' make no column: {} (shot {})", output.tag, why, shot)
                    .c_str());
        };
        const auto* const list = std::get_if<Datum::List>(&output.datum.value);
        const auto length = list != nullptr ? std::optional(list->size()) : std::nullopt;
        if (shots_.empty()) length_ = length;
        if (length != length_) refuse("their lengths differ");
        for (const Datum& item : list != nullptr ? std::span(*list) : std::span(&output.datum, 1)) {
            if (item.value.index() >= std::size(kTypes)) refuse("they are states");
            if (!type_) type_ = item.value.index();
            if (item.value.index() != type_) refuse("their types differ");
            std::visit(
                [&](const auto& value) {
                    values_.append(reinterpret_cast<const char*>(&value), sizeof value);
                },
                item.value);
        }
        shots_.push_back(shot);
    }

    std::optional<std::size_t> type_;
    std::optional<std::size_t> length_;
    std::string values_;
    std::vector<std::uint64_t> shots_;
};

}  // namespace

void bind_shots(nb::module_& module) {
    nb::class_<Shots>(module, "Shots")
        .def("__len__", finished)
        .def("entries", entries)
        .def("panic", panic)
        .def("tags", tags)
        .def("column",
             [](const Shots& shots, const std::string& tag) { return Column(shots, tag).to_python(); })
        .def("distinct", distinct);
}

}  // namespace hugrun::python
