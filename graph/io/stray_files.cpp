#include "graph/io/stray_files.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/io/envelope.hpp"
#include "graph/io/utf8.hpp"

namespace hugrun {
namespace {

using namespace std::string_view_literals;

struct Sign {
    std::string_view mark;
    std::string_view verdict;
};

constexpr std::string_view kWideText = "UTF-16 or UTF-32 text: save it as UTF-8";
constexpr std::string_view kPython =
    "Python source: compile the program with Guppy, and save `main.compile().to_bytes()`";

constexpr Sign kFileStarts[] = {
    {"\xff\xfe", kWideText},
    {"\xfe\xff", kWideText},
    {"\0\0\xfe\xff"sv, kWideText},
    {"H\0U\0"sv, kWideText},
    {"\0H\0U"sv, kWideText},
    {"\x1f\x8b", "compressed with gzip: unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd as a whole: unpack it first"},
    {"\xfd\x37zXZ", "compressed with xz: unpack it first"},
    {"BZh", "compressed with bzip2: unpack it first"},
    {"PK\x03\x04", "a zip archive: unpack it first"},
    {"\0asm"sv, "a WebAssembly module"},
    {"\177ELF", "a compiled program or library"},
    {"BC\xc0\xde", "LLVM bitcode, such as QIR"},
    {"version https://git-lfs", "a Git LFS pointer: fetch the file with `git lfs pull`"},
    {"SFVHUmlISn", "an envelope in base64: decode it first"},
    {"b'HUGRiHJv", "Python's printed form of an envelope: write the bytes to a file opened with \"wb\""},
    {"b\"HUGRiHJv", "Python's printed form of an envelope: write the bytes to a file opened with \"wb\""},
    {"\"HUGRiHJv", "an envelope inside a quoted string"},
    {"<", "HTML or XML, such as a page saved in place of a download"},
};

constexpr Sign kLineStarts[] = {
    {"(hugr", "HUGR text with no header: put `HUGRiHJv(@` before it"},
    {"OPENQASM", "OpenQASM source"},
    {"; ModuleID", "LLVM assembly, such as QIR"},
    {"import ", kPython},
    {"from ", kPython},
    {"def ", kPython},
    {"@guppy", kPython},
};

std::string_view verdict_on_json(std::string_view text) {
    const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
    if (has("\"operations\"") || has("\"types\""))
        return "an extension's definition in JSON: pass it with --extension";
    if (has("\"commands\"")) return "a pytket circuit in JSON";
    if (has("\"cells\"")) return "a Jupyter notebook";
    return "JSON that holds no HUGR package";
}

std::string_view verdict_on(std::string_view bytes) {
    for (const Sign& sign : kFileStarts) {
        if (bytes.starts_with(sign.mark)) return sign.verdict;
    }
    const std::string_view head = bytes.substr(0, 65536);
    // The cut may split a character.
    if (head.find('\0') != std::string_view::npos ||
        utf8_extent(bytes.substr(0, head.size() + 3)) < head.size()) {
        return "binary data of another kind";
    }
    if (head.starts_with('{') || head.starts_with('[')) return verdict_on_json(head);
    if (head.find(kEnvelopeMagic) != std::string_view::npos &&
        head.find("(hugr 0)") != std::string_view::npos) {
        return "an envelope with other text before it: remove that text";
    }
    for (std::size_t line = 0; line < head.size(); line = std::min(head.find('\n', line), head.size()) + 1) {
        for (const Sign& sign : kLineStarts) {
            if (head.substr(line).starts_with(sign.mark)) return sign.verdict;
        }
    }
    return "text of another kind";
}

}  // namespace

void reject_stray_file(std::string_view bytes) {
    if (bytes.empty()) fail(Code::NotAnEnvelope, "the file is empty");
    fail(Code::NotAnEnvelope, "this is not a HUGR envelope, which would start with {}; it seems to be {}",
         kEnvelopeMagic, verdict_on(bytes));
}

}  // namespace hugrun
