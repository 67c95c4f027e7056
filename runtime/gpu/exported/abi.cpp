// The gpu_* interface carries neither a module's name nor, before a call, its signature. So the library
// learns both from a file beside it, whose name is its own with `.json` added.

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <mutex>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/json.hpp"
#include "runtime/cuda/fallbacks.hpp"
#include "runtime/gpu/abi.hpp"
#include "runtime/gpu/loader.hpp"
#include "runtime/modules/one_shot_at_a_time.hpp"

namespace hugrun::gpu {
namespace {

constexpr Lane kOnlyLane[] = {0};

/// The interface has no other way to pass notes on.
void print_notes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) std::fprintf(stderr, "hugrun: note: %s\n", note.c_str());
}

Signature read_signature(const JsonView& place) {
    const std::string_view letters = place.string();
    const std::size_t colon = letters.find_first_not_of("ifb");
    const std::string_view result = letters.substr(std::min(colon, letters.size()));
    if (result != ":v" && result != ":i" && result != ":f")
        place.reject(R"(expected a signature such as "ifb:v")");
    const auto row = [](std::string_view text) {
        Row types;
        for (const char letter : text) {
            if (letter != 'v')
                types.push_back(letter == 'i'   ? types::integer()
                                : letter == 'f' ? types::float64()
                                                : types::boolean());
        }
        return types;
    };
    return {row(letters.substr(0, colon)), row(result.substr(1))};
}

class Runtime {
  public:
    explicit Runtime(const std::string& path) {
        const JsonDocument document(read_file(path, std::uint64_t{1} << 20), Code::InvalidOption,
                                    printable(path));
        const JsonView settings = document.root();
        std::vector<Lookup> lookups;
        for (const JsonView& function : settings["functions"].items()) {
            const std::optional<JsonView> name = function.find("name");
            const Signature signature = read_signature(function["signature"]);
            lookups.push_back(
                modules::make_lookup(name ? Term::string(name->string()) : Term::nat(function["id"].nat()),
                                     signature.inputs(), signature.outputs()));
            functions_.push_back({name ? 0 : function["id"].nat(), name ? std::string(name->string()) : "",
                                  std::string(function["signature"].string())});
        }
        give_ids();

        ModuleOptions options;
        if (const std::optional<JsonView> device = settings.find("device")) {
            const std::optional<Device> parsed = parse_device(device->string());
            if (!parsed) device->reject(fmt::format("expected {}", kDeviceNames));
            options.device = *parsed;
        }
        if (const std::optional<JsonView> resident = settings.find("resident"))
            options.resident = resident->boolean();
        options.device.fallbacks = &fallbacks_;
        std::vector<std::string> notes;
        const std::filesystem::path folder = std::filesystem::path(path).parent_path();
        std::optional<std::string> config;
        if (const std::optional<JsonView> given = settings.find("config")) config = folder / given->string();
        module_ = Loader(options, notes).load(folder / settings["module"].string(), lookups, config);
        print_notes(notes);
    }

    Word id_of(std::string_view name) const {
        const auto found = std::ranges::find(functions_, name, &Function::name);
        if (name.empty() || found == functions_.end())
            fail(Code::UndefinedFunction, "the settings list no function named {}", printable(name));
        return found->id;
    }

    Word open() {
        if (free_.empty()) {
            contexts_.push_back({module_->open(modules::kSoleCaller)});
            free_.push_back(contexts_.size());
        }
        const Word handle = free_.back();
        free_.pop_back();
        contexts_[handle - 1].is_open = true;
        return handle;
    }

    void discard(Word handle) {
        Context& context = at(handle);
        context.session->reset_all();
        context = {std::move(context.session)};
        free_.push_back(handle);
    }

    void call(Word handle, Word id, std::string_view blob, std::string_view letters) {
        Context& context = at(handle);
        const auto function = std::ranges::find_if(
            functions_, [&](const Function& f) { return f.id == id && f.letters == letters; });
        if (function == functions_.end())
            fail(Code::UndefinedFunction, "the settings list no function {} with the signature {}", id,
                 printable(letters));
        std::size_t size = 0;
        arguments_.assign(letters.size() - 2, 0);
        for (std::size_t i = 0; i < arguments_.size(); size += abi_size(letters[i++])) {
            if (size + abi_size(letters[i]) <= blob.size())
                std::memcpy(&arguments_[i], &blob[size], abi_size(letters[i]));
        }
        if (size != blob.size())
            fail(Code::WrongPrototype, "{} takes {} bytes, but got {}", letters, size, blob.size());
        collect(context);
        attributed(*function,
                   [&] { context.session->call(function - functions_.begin(), kOnlyLane, arguments_); });
        context.running = &*function;
        // A module falls back to the host, if at all, by the end of a context's first call.
        if (!std::exchange(context.has_been_called, true)) print_notes(fallbacks_.take());
    }

    Word pop_result(Word handle) {
        Context& context = at(handle);
        collect(context);
        if (context.results.empty())
            fail(Code::DeviceFailure, "no call on this context has a result that is unread");
        const Word result = context.results.front();
        context.results.erase(context.results.begin());
        return result;
    }

  private:
    struct Function {
        Word id;
        /// The name is empty for a function that is called by its id.
        std::string name;
        std::string letters;
    };

    struct Context {
        std::unique_ptr<Session> session;
        bool is_open = false;
        bool has_been_called = false;
        const Function* running = nullptr;
        /// Oldest first.
        std::vector<Word> results = {};
    };

    /// Each name gets an id that nothing else has.
    void give_ids() {
        Word next = 1;
        for (Function& function : functions_) {
            while (std::ranges::count(functions_, next, &Function::id) > 0) ++next;
            if (function.name.empty()) continue;
            const Word earlier = id_of(function.name);
            function.id = earlier != 0 ? earlier : next;
        }
    }

    Context& at(Word handle) {
        if (handle - 1 >= contexts_.size() || !contexts_[handle - 1].is_open)
            fail(Code::DeviceFailure, "there is no context {}", handle);
        return contexts_[handle - 1];
    }

    template <class Action>
    static void attributed(const Function& function, Action action) {
        try {
            action();
        } catch (const Error& error) {
            fail(error.code(), "the call of {} failed: {}",
                 function.name.empty() ? fmt::format("function {}", function.id) : function.name,
                 error.what());
        }
    }

    static void collect(Context& context) {
        const Function* const function = std::exchange(context.running, nullptr);
        if (function == nullptr) return;
        Word result = 0;
        const bool has_result = !function->letters.ends_with('v');
        attributed(*function, [&] { context.session->wait(kOnlyLane, {&result, has_result ? 1U : 0U}); });
        if (has_result) context.results.push_back(result);
    }

    std::vector<Function> functions_;
    detail::Fallbacks fallbacks_;
    std::unique_ptr<const Module> module_;
    /// A handle is an index of these, plus 1.
    std::vector<Context> contexts_;
    std::vector<Word> free_;
    std::vector<Word> arguments_;
};

std::string& last_error() {
    static thread_local std::string message;
    return message;
}

std::string settings_path() {
    Dl_info self = {};
    dladdr(reinterpret_cast<const void*>(&settings_path), &self);
    return std::string(self.dli_fname) + ".json";
}

std::mutex mutex;
/// Never destroyed, since at exit the driver may have gone first.
Runtime* runtime = nullptr;

template <class Action>
bool attempt(Action action) noexcept {
    try {
        const std::lock_guard lock(mutex);
        if (runtime == nullptr) runtime = new Runtime(settings_path());
        action();
        return true;
    } catch (const std::exception& error) {
        last_error() = error.what();
        return false;
    }
}

}  // namespace
}  // namespace hugrun::gpu

using namespace hugrun;
using namespace hugrun::gpu;

[[gnu::visibility("default")]] bool gpu_validate_api(Word major, Word minor, Word /*patch*/) {
    return attempt([&] {
        if (major != kAbiMajor || minor != kAbiMinor)
            fail(Code::Unsupported, "hugrun has version {}.{} of the interface, not {}.{}", kAbiMajor,
                 kAbiMinor, major, minor);
    });
}

[[gnu::visibility("default")]] bool gpu_init(Word /*reserved*/, Word* handle) {
    return attempt([&] { *handle = runtime->open(); });
}

[[gnu::visibility("default")]] bool gpu_discard(Word handle) {
    return attempt([&] { runtime->discard(handle); });
}

[[gnu::visibility("default")]] const char* gpu_get_error() {
    return last_error().empty() ? nullptr : last_error().c_str();
}

[[gnu::visibility("default")]] bool gpu_get_function_id(const char* name, Word* id) {
    return attempt([&] { *id = runtime->id_of(name); });
}

[[gnu::visibility("default")]] bool gpu_call(Word handle, Word id, Word size, const char* blob,
                                             const char* signature) {
    return attempt([&] { runtime->call(handle, id, {blob, size}, signature); });
}

[[gnu::visibility("default")]] bool gpu_get_result(Word handle, Word size, char* out) {
    return attempt([&] {
        if (size != sizeof(Word)) fail(Code::WrongPrototype, "a result has 8 bytes, not {}", size);
        const Word result = runtime->pop_result(handle);
        std::memcpy(out, &result, sizeof result);
    });
}
