#include "runtime/vm/shot_arguments.hpp"

#include "runtime/bytecode/argument_rows.hpp"

namespace hugrun::vm {

ShotArguments::ShotArguments(std::span<const bytecode::Parameter> parameters, const RunOptions& options)
    : first_shot_(options.shot_offset) {
    for (const bytecode::Parameter& parameter : parameters)
        row_sizes_.push_back(
            options.shot_arguments.contains(parameter.name) ? length_of(parameter).value_or(1) : 0);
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
