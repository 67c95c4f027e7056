// A manifest's `data`, and the files that it names. Tildes divide an input into the JSON of `data`, the
// header of a .safetensors file, and that file's tensors. The same bytes are also offered as a raw file.

#include <algorithm>
#include <bit>

#include "extension/temporary_folder.hpp"
#include "fuzz/exercise.hpp"
#include "runtime/gpu/manifest/data.hpp"

namespace hugrun::fuzz {
namespace {

std::string_view take_part(std::string_view& text) {
    const std::string_view part = text.substr(0, text.find('~'));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using namespace hugrun;
    static const TemporaryFolder folder;
    std::string_view rest = fuzz::as_text(data, size);
    const std::string_view entries = fuzz::take_part(rest);
    // An entry must not name a file outside the folder, even by an escape.
    if (entries.find_first_of("/\\") != std::string_view::npos) return 0;
    const JsonDocument document(entries, Code::InvalidManifest, "the data");
    const std::string_view header = fuzz::take_part(rest);
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
    folder.write("raw", rest);
    const std::string tensors =
        folder.write("a.safetensors", std::string(length.data(), length.size()).append(header).append(rest));

    const gpu::ModuleData loaded = gpu::read_data(document.root(), folder.path(), tensors);
    for (const auto& [name, item] : loaded.items) {
        if (item.offset + item.type.size > loaded.bytes->size()) fuzz::found("an item has no bytes", name);
    }
    return 0;
} catch (const hugrun::Error&) {
    return 0;
}
