#include "runtime/decoders/cudaq_qec.hpp"

#include "extension/fail.hpp"

namespace hugrun::decoders {

std::unique_ptr<const gpu::Module> load_cudaq_qec(const std::optional<std::string>&,
                                                  std::span<const gpu::Lookup>, const ModuleOptions&,
                                                  std::vector<std::string>&) {
    fail(Code::ModuleNotFound,
         "the program calls the GPU module cudaq-qec; supply it with --module cudaq-qec=FILE");
}

}  // namespace hugrun::decoders
