#include "runtime/gpu/host/build.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <future>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/listing.hpp"
#include "runtime/gpu/cuda_compile.hpp"
#include "runtime/gpu/elf_symbols.hpp"
#include "runtime/gpu/host/compiler.hpp"

namespace hugrun::gpu {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// `SHF_GNU_RETAIN`, which older C libraries do not name. The prelude gives it to `__constant__` variables.
constexpr unsigned long long kRetained = 1 << 21;

/// The maths library's functions, each of which also has a form that ends in `f` and one that ends in `l`.
constexpr std::string_view kMathsFunctions =
    "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt ccos ccosh "
    "ceil cexp "
    "clog copysign cos cosh cpow csin csinh csqrt ctan ctanh erf erfc exp exp10 exp2 expm1 fabs fdim floor "
    "fma fmax "
    "fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround "
    "modf nan "
    "nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sincos sinh sqrt tan tanh tgamma "
    "trunc y0 "
    "y1 yn";

/// The other names that code may use with no effect that anyone could notice: those for memory, for the
/// clock, for the prelude's assertions and the linker's marks, and the compiler's own for arithmetic and
/// exceptions. On Arm, all arithmetic in `long double` is such a call.
constexpr std::string_view kHarmlessNames =
    "memcpy memmove memset memcmp bcmp memchr strlen strcmp strncmp __memcpy_chk __memmove_chk __memset_chk "
    "malloc calloc free _Znwm _Znam _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm clock clock_gettime fesetround snprintf "
    "__snprintf_chk "
    "__ehdr_start __etext _GLOBAL_OFFSET_TABLE_ __tls_get_addr __stack_chk_fail __stack_chk_guard "
    "__dso_handle "
    "__popcountdi2 __clrsbdi2 __divti3 __modti3 __udivti3 __umodti3 __divmodti4 __udivmodti4 __powidf2 "
    "__powisf2 "
    "__muldc3 __mulsc3 __divdc3 __divsc3 __floattidf __floatuntidf __fixdfti __fixunsdfti "
    "__addtf3 __subtf3 __multf3 __divtf3 __negtf2 __eqtf2 __netf2 __lttf2 __letf2 __gttf2 __getf2 __unordtf2 "
    "__extendsftf2 __extenddftf2 __trunctfsf2 __trunctfdf2 __floatsitf __floatditf __floatunsitf "
    "__floatunditf __fixtfsi __fixtfdi __fixunstfsi __fixunstfdi __multc3 __divtc3 __powitf2 "
    "__gxx_personality_v0 _Unwind_Resume __cxa_begin_catch __cxa_end_catch __cxa_pure_virtual __cxa_atexit";

bool is_harmless(std::string_view name) {
    const bool has_suffix = name.ends_with('f') || name.ends_with('l');
    // The prefixes are those of the C++ library's errors and type information, and of ARM's atomics.
    return find_word(kHarmlessNames, name) != kNone || find_word(kMathsFunctions, name) != kNone ||
           (has_suffix && name.size() > 1 &&
            find_word(kMathsFunctions, name.substr(0, name.size() - 1)) != kNone) ||
           (name.starts_with("_ZSt") && name.find("__throw_") != kNone) ||
           name.starts_with("_ZTVN10__cxxabiv1") || name.starts_with("__aarch64_");
}

/// An `extern __shared__` array is an undefined thread-local variable, for which GCC may also call an
/// initialiser.
bool is_dynamic_shared(const ElfSymbol& symbol) { return !symbol.is_defined() && symbol.type == STT_TLS; }
bool is_initialiser(const ElfSymbol& symbol) {
    return !symbol.is_defined() && symbol.name.starts_with("_ZTH");
}

/// The arrays must share one address whatever their types, which only the assembler can say.
std::string define_dynamic_shared(std::span<const ElfSymbol> symbols) {
    std::string arrays;
    std::string initialisers;
    for (const ElfSymbol& symbol : symbols) {
        if (!is_dynamic_shared(symbol) && !is_initialiser(symbol)) continue;
        (is_initialiser(symbol) ? initialisers : arrays) +=
            fmt::format(".globl {0}\n.hidden {0}\n.type {0}, %{1}\n{0}:\n", symbol.name,
                        is_initialiser(symbol) ? "function" : "object");
    }
    if (arrays.empty()) return "";
    return fmt::format(
        ".section .tbss,\"awT\",%nobits\n.balign 128\n{}.zero {}\n"
        ".text\n{}ret\n"
        ".section .note.GNU-stack,\"\",%progbits\n",
        arrays, kHostSharedBytes, initialisers);
}

Effects effects_of(std::span<const ElfSymbol> symbols, bool is_device_code) {
    Effects effects;
    for (const ElfSymbol& symbol : symbols) {
        // In device code, thread-local variables are shared memory.
        if (is_device_code && (symbol.type == STT_TLS || is_initialiser(symbol))) continue;
        if (!symbol.is_defined()) {
            effects.calls_out |= !is_harmless(symbol.name);
        } else if ((symbol.type == STT_OBJECT || symbol.type == STT_TLS) &&
                   (symbol.section_flags & (SHF_WRITE | kRetained)) == SHF_WRITE &&
                   !symbol.section.starts_with(".data.rel.ro")) {
            effects.add_written_symbol(symbol.name);
        }
    }
    return effects;
}

/// Returns the text of the units and of the user's headers.
std::string user_text(const Source& source, std::span<const std::string> headers) {
    std::string text;
    for (const Unit& unit : source.units()) text += unit.contents + '\n';
    for (const std::string& header : headers) text += read_file(header) + '\n';
    return text;
}

/// Returns whether the text has a macro by which the two back ends could compile different code.
bool may_tell_compilers_apart(std::string_view text) {
    constexpr std::string_view kSigns[] = {"__CUDA",  "__NV",  "NV_IF_",  "__GNUC",
                                           "__clang", "__x86", "__aarch", "__linux"};
    return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.find(sign) != kNone; });
}

[[noreturn]] void fail_to_link(const Source& source, std::span<const Unit> precompiled,
                               const std::string& log) {
    if (precompiled.empty() || log.find("undefined") == kNone) source.fail_to_compile(log);
    const std::string names =
        separated_by(" or ", precompiled, [](const Unit& unit) { return printable(unit.path); });
    fail(Code::Unsupported, "the host back end cannot run the PTX or LTO-IR of {}, without which:\n{}", names,
         log.substr(0, log.find_last_not_of('\n') + 1));
}

struct Compiled {
    HostBuild build;
    std::string user_text;
};

Compiled compile(const Source& source, std::span<const Unit> precompiled, Dependencies& dependencies) {
    HostCompiler compiler(source, dependencies);
    const ProcessResult object = compiler.compile();
    if (!object.succeeded) source.fail_to_compile(object.errors);
    const std::vector<ElfSymbol> symbols = elf_symbols(object.output);
    ProcessResult library = compiler.link(source.is_device_code() ? define_dynamic_shared(symbols) : "");
    if (!library.succeeded) fail_to_link(source, precompiled, library.errors);

    Compiled compiled{{std::move(library.output), effects_of(symbols, source.is_device_code())},
                      user_text(source, compiler.user_headers())};
    // Assembly code can make a system call, which no symbol shows.
    for (const std::string_view word : {"asm", "__asm", "__asm__"})
        compiled.build.effects.calls_out |= find_word(compiled.user_text, word) != kNone;
    return compiled;
}

/// The two compilers work at the same time. If both refuse the source, the host's reasons are given.
HostBuild compile_and_check(const Source& source, std::span<const Unit> precompiled,
                            Dependencies& dependencies) {
    Dependencies of_nvrtc;
    std::future<Compiled> on_host =
        std::async(std::launch::async, [&] { return compile(source, precompiled, dependencies); });
    const std::optional<NvrtcVerdict> verdict = ask_nvrtc(source, !precompiled.empty(), of_nvrtc);
    Compiled compiled = on_host.get();
    dependencies.add(of_nvrtc);
    if (verdict && verdict->refusal) {
        fail(Code::ModuleDoesNotCompile,
             "{} compiles for the host but not for CUDA, so it is refused on both; HUGRUN_HOST_ONLY=1 allows "
             "it. "
             "NVRTC says:\n{}",
             printable(source.path()),
             verdict->refusal->substr(0, verdict->refusal->find_last_not_of('\n') + 1));
    }
    // The host's compiler cannot tell that a table is constant once its address is taken, and NVRTC's code
    // can.
    if (verdict && verdict->writes_no_global && !may_tell_compilers_apart(compiled.user_text))
        compiled.build.effects.written_globals.clear();
    return std::move(compiled.build);
}

bool is_checked_by_nvrtc(const Source& source) {
    const char* const host_only = std::getenv("HUGRUN_HOST_ONLY");
    const bool is_host_only = host_only != nullptr && *host_only != 0 && std::string_view(host_only) != "0";
    return !is_host_only && source.is_device_code() &&
           !std::ranges::all_of(source.units(), &Unit::is_built_in);
}

}  // namespace

HostBuild build_for_host(const Source& source, std::span<const Unit> precompiled) {
    const bool is_checked = is_checked_by_nvrtc(source);
    std::vector<std::string> settings = HostCompiler::settings(source);
    settings.emplace_back(precompiled.empty() ? "alone" : "linked");
    if (is_checked) add_verdict_settings(source, settings);
    Outputs outputs = cached_build(settings, [&](Dependencies& dependencies) {
        HostBuild build = is_checked ? compile_and_check(source, precompiled, dependencies)
                                     : compile(source, precompiled, dependencies).build;
        Outputs built = {std::move(build.library)};
        build.effects.encode(built);
        return built;
    });
    return {std::move(outputs[0]), Effects::decode(std::span(outputs).subspan(1))};
}

}  // namespace hugrun::gpu
