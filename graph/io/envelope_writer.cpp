#include <algorithm>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "graph/io/binary_writer.hpp"
#include "graph/io/compression.hpp"
#include "graph/io/envelope.hpp"
#include "graph/io/export.hpp"
#include "graph/io/text_writer.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {
namespace {

/// One definition a line, so that the text form can be compared and edited. Upstream allows no space
/// between this and the text.
std::string definitions_json(const Package& package) {
    std::string json = "[";
    for (const auto& extension : definitions_to_carry(package)) {
        json += (json.size() > 1 ? ",\n" : "\n") + extension->to_json();
    }
    return json + "]";
}

}  // namespace

std::string write_package(const Package& package, const WriteOptions& options) {
    if (std::ranges::count(kFormats, options.format) == 0) {
        fail(Code::UnsupportedFormat, "cannot write format {}", static_cast<int>(options.format));
    }
    if (package.modules.empty()) fail(Code::MalformedModel, "the package has no modules");
    std::vector<model::Module> modules;
    std::uint64_t spare_bytes = options.max_bytes;
    for (const Graph& module : package.modules) modules.push_back(export_module(module, spare_bytes));

    std::string envelope(kEnvelopeMagic);
    envelope += {static_cast<char>(options.format), options.compress ? kCompressedPayload : kPlainPayload};
    if (options.format == Format::Text) envelope += definitions_json(package);
    (is_text(options.format) ? write_text_model : write_binary_model)(modules, options.max_bytes, envelope);
    if (options.format == Format::Binary) envelope += definitions_json(package);
    if (envelope.size() > options.max_bytes) {
        fail(Code::LimitExceeded, "the envelope would take {} bytes; the limit is {}", envelope.size(),
             options.max_bytes);
    }
    if (!options.compress) return envelope;
    return envelope.substr(0, kEnvelopeHeaderSize) +
           compress(std::string_view(envelope).substr(kEnvelopeHeaderSize));
}

void save_package(const Package& package, const std::string& path, const WriteOptions& options) {
    replace_file(path, write_package(package, options));
}

}  // namespace hugrun
