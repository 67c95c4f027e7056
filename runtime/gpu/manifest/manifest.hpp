#pragma once

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "runtime/gpu/manifest/data.hpp"
#include "runtime/gpu/unit.hpp"

namespace hugrun::gpu {

/// A module as its author describes it. Reading it checks all that does not depend on a program's types.
struct Manifest {
    /// A parameter or a buffer.
    struct Declaration {
        JsonView place;
        std::string name;
        /// The type is absent if it is to be inferred.
        std::optional<Pattern> type;
    };

    struct Size {
        JsonView place;
        Expression value;
    };

    struct Function;

    struct Step {
        JsonView place;
        const Function* kernel;
        /// This is empty unless the kernel is built in.
        std::string operator_name;
        /// There is a binding for each of the kernel's inputs, and then for each output.
        std::vector<JsonView> bindings;
    };

    struct Function {
        enum class Kind : std::uint8_t { Public, CudaKernel, CudaInternal, CpuKernel, CpuInternal };

        bool is_kernel() const { return kind == Kind::CudaKernel || kind == Kind::CpuKernel; }
        bool is_on_cpu() const { return kind == Kind::CpuKernel || kind == Kind::CpuInternal; }
        bool is_built_in() const { return name.starts_with("hugrun."); }

        JsonView place;
        std::string name;
        Kind kind = Kind::Public;
        /// Null for one that is built in or has steps.
        const Unit* unit = nullptr;
        std::vector<Size> template_arguments = {};
        /// A public function that declares neither takes whatever it is called with.
        bool has_parameters = false;
        std::vector<Declaration> inputs = {};
        std::vector<Declaration> outputs = {};

        std::vector<Size> grid = {};
        std::vector<Size> block = {};
        std::optional<Size> shared_bytes = {};
        std::optional<Size> min_blocks = {};

        std::optional<std::uint64_t> id = {};
        /// The names of the data that a public device function takes after its inputs.
        std::vector<std::string> data = {};
        std::vector<Declaration> temporaries = {};
        /// With none, a public function is the device function of its name.
        std::vector<Step> steps = {};
    };

    /// A function of `void*` parameters: any state, the operands, and the result.
    struct Operator {
        const Unit* unit;
        std::optional<std::string> state = {};
        std::uint64_t state_alignment = 1;
    };

    struct WithoutData {};

    /// Reads a manifest, its units and its data. A `.cu` file stands for one that makes all its functions
    /// public. `config` is the module's configuration file; it is an error unless some data comes from it.
    explicit Manifest(const std::string& path, const std::optional<std::string>& config = {});
    /// Reads a manifest and its units, to learn which files it names. It cannot be planned, as it has no
    /// data.
    Manifest(const std::string& path, WithoutData);
    Manifest(const Manifest&) = delete;
    Manifest& operator=(const Manifest&) = delete;

    /// Returns the public function that a lookup names, or null for a `.cu` file. Throws `Error` if there is
    /// none.
    const Function* find(const Lookup& lookup) const;

    std::string path;
    std::optional<JsonDocument> document;
    std::vector<Unit> units;
    std::vector<Declaration> state;
    ModuleData data;
    /// The files that the entries of `data` name, and whether any entry reads the configuration file instead.
    std::vector<std::string> data_files;
    bool takes_config = false;
    std::map<std::string, Function, std::less<>> functions;
    std::map<std::string, Operator, std::less<>> operators;
};

/// Runs `action`, and starts the message of any `Error` from it with the place.
template <class Action>
auto at_place(const JsonView& place, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        fail(error.code(), "{}: {}", place.place(), error.what());
    }
}

}  // namespace hugrun::gpu
