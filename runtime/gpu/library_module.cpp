#include <dlfcn.h>

#include <cstring>
#include <mutex>

#include "extension/fail.hpp"
#include "extension/library_name.hpp"
#include "runtime/gpu/abi.hpp"
#include "runtime/gpu/module_types.hpp"
#include "runtime/modules/lane_by_lane.hpp"
#include "runtime/modules/one_shot_at_a_time.hpp"

namespace hugrun::gpu {
namespace {

std::string letters_of(const Lookup& lookup) {
    const auto letters = [&](std::span<const Type> row, std::string_view allowed, std::size_t most) {
        std::string text;
        for (const DataType& type : data_type(row).parts)
            text += type.kind == DataType::Kind::Bool     ? 'b'
                    : !type.is_scalar() || type.size != 8 ? '?'
                    : type.is_integer()                   ? 'i'
                                                          : 'f';
        if (text.size() <= most && text.find_first_not_of(allowed) == std::string::npos) return text;
        fail(Code::WrongPrototype,
             "the program calls {} as {}, but a library with the gpu_* interface takes only 64-bit integers, "
             "floats "
             "and bools, and returns at most one integer or float",
             to_string(lookup), c_prototype(lookup.signature));
    };
    const std::string result = letters(lookup.signature.outputs(), "if", 1);
    return letters(lookup.signature.inputs(), "ifb", SIZE_MAX) + ':' + (result.empty() ? "v" : result);
}

/// A library was written for one shot at a time, and its state may be global.
class LibraryModule : public Module {
  public:
    LibraryModule(const std::string& path, std::span<const Lookup> lookups) : path_(printable(path)) {
        const StopFlag never = false;
        const modules::GlobalsLock lock = modules::lock_globals(never);
        // It is never unloaded, since it may have started threads.
        library_ = dlopen(current_library_name(path).c_str(), RTLD_NOW | RTLD_LOCAL);
        if (library_ == nullptr) fail(Code::ModuleDoesNotCompile, "cannot load {}: {}", path_, dlerror());
        bind(validate_api_, "gpu_validate_api");
        bind(init_, "gpu_init");
        bind(discard_, "gpu_discard");
        bind(get_error_, "gpu_get_error");
        bind(get_function_id_, "gpu_get_function_id");
        bind(call_, "gpu_call");
        bind(get_result_, "gpu_get_result");
        validate();
        for (const Lookup& lookup : lookups) functions_.push_back({lookup, letters_of(lookup)});
        find_ids();
    }

    std::unique_ptr<Session> open(const StopFlag& stop) const override {
        // Programs that tket compiles do these on each thread, and a library may count on that.
        const modules::GlobalsLock lock = modules::lock_globals(stop);
        validate();
        return modules::lane_by_lane(
            [this, &stop, ids = find_ids()] { return std::make_unique<Context>(*this, ids, stop); });
    }

    std::size_t most_lanes() const override { return 1; }

  private:
    struct Function {
        Lookup lookup;
        std::string letters;
    };

    class Context : public modules::OneLane {
      public:
        Context(const LibraryModule& module, std::span<const Word> ids, const StopFlag& stop)
            : module_(module), ids_(ids), stop_(stop) {}
        Context(const Context&) = delete;
        Context& operator=(const Context&) = delete;
        ~Context() override { discard(); }

        void call(std::size_t function, std::span<const Word> arguments) override {
            if (!lock_) {
                modules::GlobalsLock lock = modules::lock_globals(stop_);
                module_.check(module_.init_(0, &handle_), "gpu_init");
                lock_ = std::move(lock);
            }
            const std::string& letters = module_.functions_[function].letters;
            blob_.clear();
            for (std::size_t i = 0; i < arguments.size(); ++i)
                blob_.append(reinterpret_cast<const char*>(&arguments[i]), abi_size(letters[i]));
            module_.check(module_.call_(handle_, ids_[function], blob_.size(), blob_.data(), letters.c_str()),
                          "gpu_call");
        }

        void wait(std::span<Word> results) override {
            if (results.empty()) return;
            module_.check(module_.get_result_(handle_, sizeof(Word), reinterpret_cast<char*>(results.data())),
                          "gpu_get_result");
        }

        void reset() noexcept override { discard(); }

      private:
        void discard() noexcept {
            if (!lock_) return;
            module_.discard_(handle_);
            lock_.unlock();
        }

        const LibraryModule& module_;
        std::span<const Word> ids_;
        const StopFlag& stop_;
        /// Held while there is a handle.
        modules::GlobalsLock lock_;
        Word handle_ = 0;
        std::string blob_;
    };

    template <class Pointer>
    void bind(Pointer& function, const char* name) const {
        function = reinterpret_cast<Pointer>(dlsym(library_, name));
        if (function == nullptr)
            fail(Code::ModuleDoesNotCompile, "{} is not a GPU library: it has no {}", path_, name);
    }

    std::string reason() const {
        const char* const text = get_error_();
        return text != nullptr ? text : "it gives no reason";
    }

    void check(bool succeeded, const char* name) const {
        if (!succeeded) fail(Code::DeviceFailure, "{} in {} failed: {}", name, path_, reason());
    }

    void validate() const { check(validate_api_(kAbiMajor, kAbiMinor, 0), "gpu_validate_api"); }

    std::vector<Word> find_ids() const {
        std::vector<Word> ids;
        for (const Function& function : functions_) {
            const auto* const name = std::get_if<std::string>(&function.lookup.key);
            Word& id = ids.emplace_back(name != nullptr ? 0 : std::get<std::uint64_t>(function.lookup.key));
            if (name != nullptr && !get_function_id_(name->c_str(), &id))
                fail(Code::UndefinedFunction, "{} has no function named {}: {}", path_, *name, reason());
        }
        return ids;
    }

    std::string path_;
    void* library_ = nullptr;
    decltype(&gpu_validate_api) validate_api_ = nullptr;
    decltype(&gpu_init) init_ = nullptr;
    decltype(&gpu_discard) discard_ = nullptr;
    decltype(&gpu_get_error) get_error_ = nullptr;
    decltype(&gpu_get_function_id) get_function_id_ = nullptr;
    decltype(&gpu_call) call_ = nullptr;
    decltype(&gpu_get_result) get_result_ = nullptr;
    std::vector<Function> functions_;
};

}  // namespace

std::unique_ptr<const Module> load_library(const std::string& path, std::span<const Lookup> lookups) {
    return std::make_unique<LibraryModule>(path, lookups);
}

}  // namespace hugrun::gpu
