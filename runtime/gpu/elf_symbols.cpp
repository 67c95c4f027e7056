#include "runtime/gpu/elf_symbols.hpp"

#include <elf.h>

#include <cstring>

#include "extension/fail.hpp"

namespace hugrun::gpu {
namespace {

[[noreturn]] void fail_to_read() {
    fail(Code::ModuleDoesNotCompile, "the compiler's output is not a 64-bit ELF file with a symbol table");
}

/// Returns an item of the array that starts at this offset.
template <class Item>
Item item_at(std::string_view file, std::uint64_t offset, std::uint64_t index = 0) {
    if (offset > file.size() || index >= (file.size() - offset) / sizeof(Item)) fail_to_read();
    Item item;
    std::memcpy(&item, file.data() + offset + index * sizeof(Item), sizeof(Item));
    return item;
}

std::string string_at(std::string_view file, const Elf64_Shdr& table, std::uint64_t offset) {
    if (table.sh_offset > file.size() || offset >= file.size() - table.sh_offset) fail_to_read();
    const std::string_view rest = file.substr(table.sh_offset + offset);
    return std::string(rest.substr(0, rest.find('\0')));
}

}  // namespace

std::vector<ElfSymbol> elf_symbols(std::string_view file) {
    const auto header = item_at<Elf64_Ehdr>(file, 0);
    if (!file.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) fail_to_read();
    const auto section = [&](std::size_t index) { return item_at<Elf64_Shdr>(file, header.e_shoff, index); };
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr table = section(index);
        if (table.sh_type != SHT_SYMTAB) continue;
        std::vector<ElfSymbol> symbols;
        for (std::size_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); ++i) {
            const auto entry = item_at<Elf64_Sym>(file, table.sh_offset, i);
            ElfSymbol symbol{string_at(file, section(table.sh_link), entry.st_name),
                             ELF64_ST_TYPE(unsigned{entry.st_info})};
            if (symbol.name.empty() || entry.st_shndx == SHN_ABS) continue;
            // Arm's assembler marks where data and code start with these, which are not variables.
            if (header.e_machine == EM_AARCH64 && (symbol.name == "$d" || symbol.name == "$x")) continue;
            if (entry.st_shndx == SHN_COMMON) {
                symbol.section = ".bss";
                symbol.section_flags = SHF_WRITE;
            } else if (entry.st_shndx != SHN_UNDEF) {
                const Elf64_Shdr home = section(entry.st_shndx);
                symbol.section = string_at(file, section(header.e_shstrndx), home.sh_name);
                symbol.section_flags = home.sh_flags;
            }
            symbols.push_back(std::move(symbol));
        }
        return symbols;
    }
    fail_to_read();
}

}  // namespace hugrun::gpu
