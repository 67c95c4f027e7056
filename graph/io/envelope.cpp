#include "extension/definition_reader.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "graph/io/binary_reader.hpp"
#include "graph/io/compression.hpp"
#include "graph/io/import.hpp"

namespace hugrun {
namespace {

constexpr std::string_view kMagic = "HUGRiHJv";
constexpr std::size_t kHeaderSize = 10;
constexpr unsigned char kPlain = 0x40;
constexpr unsigned char kCompressed = 0x41;

std::vector<std::shared_ptr<const Extension>> read_definitions(std::string_view text) {
    if (text.empty()) fail(Code::CorruptPayload, "the file is truncated");
    const JsonDocument document(text, Code::InvalidDefinition, "the file's list of extensions");
    std::vector<std::shared_ptr<const Extension>> extensions;
    for (const JsonView json : document.root().items()) {
        extensions.push_back(DefinitionReader::read(document, json));
    }
    return extensions;
}

}  // namespace

Package read_package(std::string_view envelope, const ReadOptions& options) {
    if (!kMagic.starts_with(envelope.substr(0, kMagic.size())) || envelope.empty()) {
        fail(Code::NotAnEnvelope, "this is not a HUGR envelope, which would start with {}", kMagic);
    }
    if (envelope.size() < kHeaderSize) fail(Code::CorruptPayload, "the file is truncated");
    const auto format = static_cast<unsigned char>(envelope[kMagic.size()]);
    const auto flags = static_cast<unsigned char>(envelope[kMagic.size() + 1]);
    if (format != 1 && format != 2) fail(Code::UnsupportedFormat, "cannot read envelope format {}", format);
    if (flags != kPlain && flags != kCompressed) {
        fail(Code::UnsupportedFormat, "the envelope has the unknown flags {:#04x}", flags);
    }

    std::string_view payload = envelope.substr(kHeaderSize);
    std::string decompressed;
    if (flags == kCompressed) payload = decompressed = decompress(payload, options.limits.bytes);
    std::vector<model::Module> modules = read_binary_model(payload, options.limits);

    Package package;
    if (format == 2) package.extensions = read_definitions(payload);
    std::string().swap(decompressed);
    const auto registry = std::make_shared<Registry>(options.registry);
    for (const auto& extension : package.extensions) registry->add(extension);
    ImportBudget budget(options.limits);
    for (model::Module& module : modules) {
        package.modules.push_back(import_module(module, registry, budget));
        module = {};
    }
    return package;
}

Package load_package(const std::string& path, const ReadOptions& options) {
    return read_package(read_file(path, options.limits.bytes), options);
}

}  // namespace hugrun
