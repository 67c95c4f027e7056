// What a function's attributes come to, once its variables are known.

#include <algorithm>

#include "extension/listing.hpp"
#include "runtime/gpu/manifest/steps.hpp"

namespace hugrun::gpu {
namespace {

unsigned evaluate_within(const Manifest::Size& size, const Variables& variables, std::int64_t least,
                         std::int64_t most) {
    const std::int64_t value = at_place(size.place, [&] { return evaluate(size.value, variables); });
    if (value < least || value > most)
        size.place.reject(fmt::format("this comes to {}, but must be from {} to {}", value, least, most));
    return static_cast<unsigned>(value);
}

}  // namespace

std::string template_arguments(const Manifest::Function& function, const Variables& variables, Source& source,
                               const std::string& first) {
    std::vector<std::string> arguments;
    if (!first.empty()) arguments.push_back(first);
    for (const Manifest::Size& argument : function.template_arguments) {
        const auto type = variables.types.find(argument.value.name);
        const bool is_type =
            argument.value.form == Expression::Form::Variable && type != variables.types.end();
        arguments.push_back(is_type ? source.type(type->second)
                                    : std::to_string(at_place(argument.place, [&] {
                                          return evaluate(argument.value, variables);
                                      })));
    }
    return arguments.empty() ? "" : '<' + with_commas(arguments) + '>';
}

Plan::Launch evaluate_launch(const Manifest::Function& kernel, const Variables& variables,
                             std::string label) {
    // These are the same for every GPU that NVRTC compiles for.
    constexpr std::int64_t kMostBlocks[] = {INT32_MAX, 65'535, 65'535};
    constexpr std::int64_t kMostThreads[] = {1024, 1024, 64};
    Plan::Launch launch{.label = std::move(label), .is_on_cpu = kernel.is_on_cpu()};
    LaunchShape& shape = launch.shape;
    for (std::size_t axis = 0; axis < kernel.grid.size(); ++axis)
        shape.grid[axis] = evaluate_within(kernel.grid[axis], variables, 1, kMostBlocks[axis]);
    for (std::size_t axis = 0; axis < kernel.block.size(); ++axis)
        shape.block[axis] = evaluate_within(kernel.block[axis], variables, 1, kMostThreads[axis]);
    if (shape.threads() > kMostThreads[0]) {
        kernel.place["block"].reject(fmt::format("this comes to {} threads, but a block has at most {}",
                                                 shape.threads(), kMostThreads[0]));
    }
    if (kernel.shared_bytes)
        shape.shared_bytes = evaluate_within(*kernel.shared_bytes, variables, 0, INT32_MAX);
    if (kernel.min_blocks) launch.min_blocks = evaluate_within(*kernel.min_blocks, variables, 1, 32);
    return launch;
}

Part make_chore(std::string code, std::size_t bytes, std::string label) {
    constexpr std::size_t kBytesPerThread = 128;
    const std::size_t threads =
        bytes <= kBytesPerThread ? 1 : std::min<std::size_t>(256, round_up(bytes / kBytesPerThread, 32));
    return {Part::Kind::Chore,
            std::move(code),
            {std::move(label), {.block = {static_cast<unsigned>(threads), 1, 1}}}};
}

}  // namespace hugrun::gpu
