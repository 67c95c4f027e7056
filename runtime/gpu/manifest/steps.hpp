#pragma once

#include "runtime/gpu/manifest/manifest.hpp"
#include "runtime/gpu/plan.hpp"

namespace hugrun::gpu {

/// Some of a function's work, which the threads of a launch do together.
struct Part {
    enum class Kind : std::uint8_t {
        /// One of the module's kernels, which needs the shape that it declares.
        Kernel,
        /// One of hugrun's own kernels, in which all threads reach the end together.
        BuiltInKernel,
        /// A device function that is called as one thread, and answers.
        Direct,
        /// The runtime's own, which one block of any size can do.
        Chore,
    };

    Kind kind;
    /// C++ statements, which see the lane's `frame`.
    std::string code;
    Plan::Launch launch;
};

/// A function of a module, specialised to one lookup.
struct Specialisation {
    std::vector<Part> parts;
    /// Where the outputs start in a lane's memory, and where the last temporary ends.
    std::size_t outputs_offset;
    std::size_t end;
    /// Whether any part needs the address of the module's data.
    bool reads_data = false;
    /// The buffers that the steps use, if the plan checks bounds.
    std::vector<Plan::Buffer> buffers = {};
};

/// The bytes that the manifest's state takes, in whole words.
std::size_t state_size(const Manifest& manifest, const Plan& plan);

/// Infers and checks the types of each step. What the parts need is declared in the plan's sources.
Specialisation specialise(const Manifest& manifest, const Lookup& lookup, Plan& plan);

/// `<T, 3>` as C++, or nothing for a function that is no template. `first` goes before the others.
std::string template_arguments(const Manifest::Function& function, const Variables& variables, Source& source,
                               const std::string& first = "");

/// Gives the result of a built-in kernel's operator a type, `U`, if it has none. Returns the operator's C++
/// type.
std::string specialise_operator(const Manifest& manifest, const Manifest::Step& step, Variables& variables,
                                Source& source);

/// The shape that a kernel declares. Throws `Error` if no GPU could launch it.
Plan::Launch evaluate_launch(const Manifest::Function& kernel, const Variables& variables, std::string label);

/// A chore on so many bytes.
Part make_chore(std::string code, std::size_t bytes, std::string label);

}  // namespace hugrun::gpu
