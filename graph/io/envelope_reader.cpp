#include <algorithm>

#include "extension/definition_reader.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "graph/io/binary_reader.hpp"
#include "graph/io/bundle.hpp"
#include "graph/io/compression.hpp"
#include "graph/io/envelope.hpp"
#include "graph/io/import.hpp"
#include "graph/io/legacy_reader.hpp"
#include "graph/io/stray_files.hpp"
#include "graph/io/text_reader.hpp"
#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {
namespace {

constexpr std::uint8_t kLegacyJson = 63;

std::size_t skip_spaces(std::string_view text, std::size_t start = 0) {
    return std::min(text.find_first_not_of(" \t\r\n", start), text.size());
}

/// Before envelopes, a file was a JSON package or a single module.
bool is_headless_package(std::string_view text) {
    const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
    return text.starts_with('{') && (has("\"modules\"") || (has("\"nodes\"") && has("\"parent\"")));
}

class PackageReader {
  public:
    explicit PackageReader(const ReadOptions& options)
        : limits_(options.limits),
          skips_built_in_(options.skip_built_in_definitions),
          registry_(std::make_shared<Registry>(options.registry)) {}

    Package read(std::string_view file) {
        if (file.size() > limits_.bytes) {
            fail(Code::LimitExceeded, "the file is larger than the limit of {} bytes", limits_.bytes);
        }
        // Editors add a byte-order mark to text, and pasting adds blank lines.
        if (file.starts_with("\xef\xbb\xbf")) file.remove_prefix(3);
        const std::string_view envelope = file.substr(skip_spaces(file));
        if (is_headless_package(envelope)) {
            read_legacy(file);
        } else if (envelope.empty() ||
                   !kEnvelopeMagic.starts_with(envelope.substr(0, kEnvelopeMagic.size()))) {
            reject_stray_file(envelope);
        } else {
            read_envelope(file, file.size() - envelope.size() + kEnvelopeHeaderSize);
        }
        if (package_.modules.empty()) fail(Code::MalformedModel, "the package has no modules");
        return std::move(package_);
    }

  private:
    /// The payload lies in `bytes` from the offset `start`.
    void read_envelope(std::string_view bytes, std::size_t start) {
        if (bytes.size() <= start) fail(Code::CorruptPayload, "the file is truncated");
        const auto number = static_cast<std::uint8_t>(bytes[start - 2]);
        const auto format = static_cast<Format>(number);
        const char flags = bytes[start - 1];
        if (number != kLegacyJson && std::ranges::count(kFormats, format) == 0) {
            fail(Code::UnsupportedFormat,
                 "the envelope has the unknown format {}; hugrun reads 1, 2, 40, 41 and 63", number);
        }
        if (flags != kPlainPayload && flags != kCompressedPayload) {
            fail(Code::UnsupportedFormat, "the envelope has the unknown flags {:#04x}",
                 static_cast<std::uint8_t>(flags));
        }
        Decompressed decompressed;
        if (flags == kCompressedPayload) {
            decompressed = decompress(bytes.substr(start), limits_.bytes);
            bytes = decompressed.view();
            start = 0;
        }
        if (number == kLegacyJson) return read_legacy(bytes.substr(start));

        std::vector<model::Module> modules =
            is_text(format) ? read_text(format, bytes, start) : read_binary(format, bytes.substr(start));
        ImportBudget budget(limits_, bytes.size() - start);
        decompressed = {};
        for (model::Module& module : modules) {
            try {
                package_.modules.push_back(import_module(module, registry_, budget));
            } catch (const Rejected& rejected) {
                if (modules.size() == 1) throw;
                std::vector<Diagnostic> faults = diagnostics_of(rejected);
                for (Diagnostic& fault : faults) fault.module = package_.modules.size();
                throw Rejected(std::move(faults));
            } catch (const Error& error) {
                if (modules.size() == 1) throw;
                fail(error.code(), "module {}, {}", package_.modules.size(), error.what());
            }
            module = {};
        }
    }

    std::vector<model::Module> read_binary(Format format, std::string_view payload) {
        std::vector<model::Module> modules = read_binary_model(payload, limits_);
        if (carries_definitions(format)) read_definitions(payload);
        return modules;
    }

    std::vector<model::Module> read_text(Format format, std::string_view text, std::size_t start) {
        if (carries_definitions(format)) {
            const std::string_view rest = text.substr(start);
            if (!rest.substr(skip_spaces(rest)).starts_with('[')) {
                fail(Code::CorruptPayload,
                     "format 41 starts with a JSON list of extensions, `[]` if there are none");
            }
            const std::size_t length = json_extent(rest);
            read_definitions(rest.substr(0, length));
            start += length;
        }
        return read_text_model(text, start, limits_);
    }

    void read_legacy(std::string_view text) {
        const JsonDocument document = parse(text, Code::MalformedModel, "the package");
        const JsonView root = document.root();
        const std::vector<JsonView> modules =
            root.find("nodes") ? std::vector{root} : root["modules"].items();
        // Definitions keep their document alive, so they get one without the modules.
        if (const std::optional<JsonView> extensions = root.find("extensions"))
            read_definitions(extensions->dump());
        ImportBudget budget(limits_, text.size());
        for (const JsonView module : modules) {
            package_.modules.push_back(read_legacy_module(module, registry_, budget));
        }
    }

    JsonDocument parse(std::string_view text, Code code, std::string subject) const {
        return {text, code, std::move(subject), std::max<std::uint64_t>(limits_.bytes / 8, 1 << 20)};
    }

    void read_definitions(std::string_view text) {
        if (text.empty()) fail(Code::CorruptPayload, "the file is truncated");
        const std::optional<std::string> fewer = skips_built_in_ ? without_built_in(text) : std::nullopt;
        const JsonDocument document =
            parse(fewer ? *fewer : text, Code::InvalidDefinition, "the file's list of extensions");
        for (const JsonView json : document.root().items()) {
            package_.extensions.push_back(DefinitionReader::read(document, json));
            registry_->add(package_.extensions.back());
        }
    }

    Limits limits_;
    bool skips_built_in_;
    std::shared_ptr<Registry> registry_;
    Package package_;
};

}  // namespace

Package read_package(std::string_view envelope, const ReadOptions& options) {
    return PackageReader(options).read(envelope);
}

Package load_package(const std::string& path, const ReadOptions& options) {
    return read_package(read_file(path, options.limits.bytes), options);
}

}  // namespace hugrun
