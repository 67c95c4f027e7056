// Module manifests, as far as the generated source. Their units are empty files.

#include "runtime/gpu/manifest/manifest.hpp"

#include "extension/temporary_folder.hpp"
#include "fuzz/exercise.hpp"
#include "runtime/gpu/plan.hpp"

namespace hugrun::fuzz {
namespace {

void plan_calls(const gpu::Manifest& manifest, const std::string& name) {
    const Type whole = types::integer();
    const Type list = types::array(4, whole);
    const Type matrix = types::array(2, types::array(2, types::float64()));
    const Signature signatures[] = {
        {{whole}, {whole}},
        {{list}, {list}},
        {{list}, {whole}},
        {{list}, {types::array(19, whole), whole}},
        {{}, {}},
        {{matrix, matrix, matrix}, {matrix}},
        {{whole}, {types::array(144, whole)}},
    };
    for (const Signature& signature : signatures) {
        try {
            const modules::Lookup lookup{name, signature};
            gpu::Plan(manifest, {&lookup, 1}, false).device.text(gpu::Source::Compiler::Host);
        } catch (const Error&) {
            // Most signatures do not fit.
        }
    }
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using namespace hugrun;
    static const TemporaryFolder folder;
    for (const char* const unit : {"kernels.cu", "views.cu", "faults.cu", "majority.cu", "sorting.cpp"})
        folder.write(unit, "");
    const gpu::Manifest manifest(folder.write("module.json", fuzz::as_text(data, size)));
    for (const auto& [name, function] : manifest.functions) {
        if (function.kind == gpu::Manifest::Function::Kind::Public) fuzz::plan_calls(manifest, name);
    }
    return 0;
} catch (const hugrun::Error&) {
    return 0;
}
