#include "runtime/vm/shot_arguments.hpp"

#include <algorithm>

#include "runtime/bytecode/argument_rows.hpp"

namespace hugrun::vm {

ShotArguments::ShotArguments(std::span<const bytecode::Parameter> parameters, const RunOptions& options)
    : first_shot_(options.shot_offset), shots_(options.shots) {
    for (const bytecode::Parameter& parameter : parameters)
        row_sizes_.push_back(
            options.shot_arguments.contains(parameter.name) ? length_of(parameter).value_or(1) : 0);
}

std::uint64_t ShotArguments::mean_repeats(const bytecode::Arguments& arguments) const {
    const auto is_repeat = [&](std::uint64_t shot) {
        for (std::size_t i = 0; i < row_sizes_.size(); ++i) {
            const Word* const row = arguments[i].data() + shot * row_sizes_[i];
            if (!std::equal(row - row_sizes_[i], row, row)) return false;
        }
        return true;
    };
    // The first rows are enough, since they only decide how the run starts.
    const std::uint64_t shots = std::min<std::uint64_t>(shots_, 1 << 20);
    std::uint64_t stretches = 1;
    for (std::uint64_t shot = 1; shot < shots; ++shot) stretches += is_repeat(shot) ? 0 : 1;
    return shots / stretches;
}

Cell ShotArguments::read(const Environment& environment, const lanes::Lanes& lanes, std::size_t parameter,
                         std::size_t element) {
    const Word* words = environment.arguments[parameter].data() + element;
    const ShotArguments* const rows = environment.shot_arguments;
    const std::size_t stride = rows != nullptr ? rows->row_sizes_[parameter] : 0;
    if (stride == 0) return {*words};
    words += (lanes.first_shot() - rows->first_shot_) * stride;
    if (lanes.size() == 1 || lanes.are_copies()) return {*words};
    return lanes.for_each_lane([&](lanes::Lane lane) { return words[lane * stride]; });
}

}  // namespace hugrun::vm
