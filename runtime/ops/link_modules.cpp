#include "runtime/ops/link_modules.hpp"

#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/gpu/loader.hpp"

namespace hugrun::ops {

modules::Linked link_modules(const modules::Linker& linker, const ModuleOptions& options,
                             std::vector<std::string>& notes) {
    static constexpr modules::BuiltInModule kBuiltIn[] = {{decoders::kModuleName, decoders::load_cudaq_qec}};
    gpu::Loader files(options, notes);
    return linker.link(options, kBuiltIn, files, notes);
}

}  // namespace hugrun::ops
