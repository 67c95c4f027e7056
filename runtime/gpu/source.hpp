#pragma once

#include <map>
#include <set>

#include "runtime/gpu/module_types.hpp"
#include "runtime/gpu/unit.hpp"

namespace hugrun::gpu {

/// One translation unit: the prelude, a module's source units of one kind, and generated code. Both back ends
/// compile the same text, but for the prelude's first part.
class Source {
  public:
    /// `NvrtcCheck` is NVRTC when it only judges code that is to run on the host.
    enum class Compiler : std::uint8_t { Nvrtc, NvrtcCheck, Host };

    /// A generated call of one of the module's functions, and what to say if that does not fit.
    struct Site {
        /// The message is `subject`, the function's type as it is declared, and `expectation`.
        std::string subject;
        std::string expectation;
        /// The message if there is no such function.
        std::string absence = {};
    };

    /// `path` names the module in messages.
    Source(std::string path, std::vector<Unit> units) : path_(std::move(path)), units_(std::move(units)) {}

    /// The C++ name of the runtime's own type for this data.
    std::string type(const DataType& type);
    /// Lets the generated code take apart structs of so many fields.
    void need_fields(std::size_t count);
    void need_algorithms() { needs_algorithms_ = true; }
    std::size_t add_site(Site site);
    /// Declarations come before all definitions, and each kind keeps its order.
    void declare(std::string_view code) { declarations_.append(code).append(1, '\n'); }
    void define(std::string_view code) { definitions_.append(code).append(1, '\n'); }

    const std::string& path() const { return path_; }
    std::span<const Unit> units() const { return units_; }
    /// Returns false for `.cpp` units, which are compiled for the host on either back end.
    bool is_device_code() const { return units_.empty() || units_[0].kind == Unit::Kind::Cuda; }
    std::span<const Site> sites() const { return sites_; }
    std::string text(Compiler compiler) const;

    /// Throws the `Error` that a compiler's log stands for.
    [[noreturn]] void fail_to_compile(const std::string& log) const;

  private:
    std::string path_;
    std::vector<Unit> units_;
    std::map<std::string, std::string> types_;
    std::set<std::size_t> field_counts_;
    bool needs_algorithms_ = false;
    std::vector<Site> sites_;
    std::string declarations_;
    std::string definitions_;
};

/// The most dynamic shared memory that a block has on the host: as much as on an H100.
inline constexpr std::size_t kHostSharedBytes = 227 * 1024;

}  // namespace hugrun::gpu
