// The tables here have the layout of version 0.3 of the interface in selene-core's error_model.h and
// runtime.h.

#include "runtime/noise/error_plugin.hpp"

#include <dlfcn.h>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Kind = NativeOp::Kind;
using Status = std::int32_t;
using Index = std::uint64_t;

/// The major and minor numbers, without the byte of the patch.
constexpr std::uint64_t kVersion = 3;

/// The plugin collects a batch's operations through this.
struct Collector {
    void* self;
    void (*measure)(void*, Index qubit, Index result);
    void (*measure_leaked)(void*, Index qubit, Index result);
    void (*reset)(void*, Index qubit);
    void* custom;
    void (*set_time)(void*, std::uint64_t start, std::uint64_t duration);
    void (*rzz)(void*, Index, Index, double theta);
    void (*rxy)(void*, Index, double theta, double phi);
    void (*rz)(void*, Index, double theta);
    void (*rpp)(void*, Index, Index, double theta, double phi);
};

struct BatchTable {
    void* self;
    void (*extract)(void*, Collector);
};

struct SimulatorTable {
    void* self;
    Status (*exit)(void*);
    Status (*start_shot)(void*, std::uint64_t shot, std::uint64_t seed);
    Status (*end_shot)(void*);
    Status (*rxy)(void*, Index, double theta, double phi);
    Status (*rz)(void*, Index, double theta);
    Status (*rzz)(void*, Index, Index, double theta);
    Status (*rpp)(void*, Index, Index, double theta, double phi);
    /// Returns the outcome, or a negative number.
    Status (*measure)(void*, Index);
    Status (*postselect)(void*, Index, bool value);
    Status (*reset)(void*, Index);
    Status (*get_metric)(void*, std::uint8_t, char*, std::uint8_t*, std::uint64_t*);
    Status (*dump_state)(void*, const char*, const Index*, std::uint64_t);
};

struct ResultTable {
    void* self;
    void (*set_bool)(void*, Index result, bool value);
    void (*set_number)(void*, Index result, std::uint64_t value);
};

}  // namespace

struct ErrorPlugin::Descriptor {
    std::uint64_t size;
    std::uint64_t version;
    Status (*init)(void** instance, std::uint64_t qubits, std::uint32_t argc, const char* const* argv);
    /// This may be null.
    Status (*exit)(void* instance);
    Status (*start_shot)(void* instance, std::uint64_t shot, std::uint64_t seed);
    Status (*end_shot)(void* instance);
    Status (*handle)(void* instance, BatchTable batch, SimulatorTable simulator, ResultTable results);
};

/// One operation on its way through the plugin. No exception may pass through the plugin's code.
struct ErrorPlugin::Call {
    const ErrorPlugin& plugin;
    const NativeOp& op;
    const Simulator& simulator;
    std::uint64_t duration;
    std::optional<std::uint64_t> result = {};
    std::exception_ptr failure = {};

    static Call& of(void* self) { return *static_cast<Call*>(self); }

    static void extract(void* self, Collector to) {
        const Call& call = of(self);
        const auto [a, b] = call.op.qubits;
        to.set_time(to.self, call.plugin.nanoseconds_, call.duration);
        switch (call.op.kind) {
            case Kind::Measure: return to.measure(to.self, a, call.plugin.results_);
            case Kind::MeasureLeaked: return to.measure_leaked(to.self, a, call.plugin.results_);
            case Kind::Reset: return to.reset(to.self, a);
            case Kind::Rxy: return to.rxy(to.self, a, call.op.theta, call.op.phi);
            case Kind::Rz: return to.rz(to.self, a, call.op.theta);
            case Kind::Rzz: return to.rzz(to.self, a, b, call.op.theta);
            case Kind::Rpp: return to.rpp(to.self, a, b, call.op.theta, call.op.phi);
            case Kind::Allocate:
            case Kind::Free: return;
        }
    }

    template <class Work>
    static Status guarded(void* self, const Work& work) noexcept {
        try {
            return work(of(self));
        } catch (...) {
            if (!of(self).failure) of(self).failure = std::current_exception();
            return -1;
        }
    }

    static Status simulate(void* self, const NativeOp& op, std::optional<bool> demanded = {}) {
        return guarded(self, [&](const Call& call) {
            const bool is_pair = op.kind == Kind::Rzz || op.kind == Kind::Rpp;
            if (const Index highest = std::max(op.qubits[0], op.qubits[1]); highest >= call.plugin.qubits_)
                fail(Code::InvalidOption, "the error model acts on qubit {}, of {}", highest,
                     call.plugin.qubits_);
            if (is_pair && op.qubits[0] == op.qubits[1])
                fail(Code::InvalidOption, "the error model gives a gate qubit {} twice", op.qubits[0]);
            return call.simulator(op, demanded) ? 1 : 0;
        });
    }

    static Status refuse(void* self, std::string_view what) {
        return guarded(self, [&](const Call&) -> Status {
            fail(Code::Unsupported,
                 "the error model asks the simulator to {}, which hugrun does not do for it", what);
        });
    }

    SimulatorTable simulator_table() {
        return {
            this,
            [](void*) { return 0; },
            [](void*, std::uint64_t, std::uint64_t) { return 0; },
            [](void*) { return 0; },
            [](void* self, Index a, double theta, double phi) {
                return simulate(self, {Kind::Rxy, {a}, theta, phi});
            },
            [](void* self, Index a, double theta) {
                return simulate(self, {Kind::Rz, {a}, theta});
            },
            [](void* self, Index a, Index b, double theta) {
                return simulate(self, {Kind::Rzz, {a, b}, theta});
            },
            [](void* self, Index a, Index b, double theta, double phi) {
                return simulate(self, {Kind::Rpp, {a, b}, theta, phi});
            },
            [](void* self, Index a) {
                return simulate(self, {Kind::Measure, {a}});
            },
            [](void* self, Index a, bool value) {
                return std::min(simulate(self, {Kind::Measure, {a}}, value), 0);
            },
            [](void* self, Index a) {
                return simulate(self, {Kind::Reset, {a}});
            },
            // This says that there are no more metrics.
            [](void*, std::uint8_t, char*, std::uint8_t*, std::uint64_t*) { return 1; },
            [](void* self, const char*, const Index*, std::uint64_t) {
                return refuse(self, "write out its state");
            },
        };
    }
};

ErrorPlugin::ErrorPlugin(const ErrorModelPlugin& options, std::uint64_t qubits, Word seed)
    : options_(options), qubits_(qubits), seed_(seed) {
    // It stays loaded, since it may have left destructors with this thread.
    void* const library = dlopen(options.library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail(Code::InvalidOption, "cannot load the error model: {}", dlerror());
    descriptor_ = static_cast<const Descriptor*>(dlsym(library, "selene_error_model_plugin_descriptor_v1"));
    if (void* const get = dlsym(library, "selene_error_model_get_plugin_descriptor_v1"); get != nullptr)
        descriptor_ = reinterpret_cast<const Descriptor* (*)()>(get)();
    if (descriptor_ == nullptr || descriptor_->size < sizeof(Descriptor) ||
        descriptor_->version >> 8 != kVersion || descriptor_->init == nullptr ||
        descriptor_->start_shot == nullptr || descriptor_->end_shot == nullptr ||
        descriptor_->handle == nullptr) {
        fail(Code::InvalidOption, "{} is no error model for version 0.{} of Selene's interface",
             printable(options.library), kVersion);
    }
    std::vector<const char*> arguments;
    arguments.reserve(options.arguments.size());
    for (const std::string& argument : options.arguments) arguments.push_back(argument.c_str());
    require(
        descriptor_->init(&instance_, qubits, static_cast<std::uint32_t>(arguments.size()), arguments.data()),
        "to start");
}

ErrorPlugin::~ErrorPlugin() {
    if (descriptor_->exit != nullptr) descriptor_->exit(instance_);
}

void ErrorPlugin::require(std::int32_t status, std::string_view what) const {
    if (status == 0) return;
    fail(Code::InvalidOption, "the error model {} failed {}, with status {}", printable(options_.library),
         what, status);
}

void ErrorPlugin::start_shot(std::uint64_t shot) {
    end_shot();
    nanoseconds_ = results_ = 0;
    require(descriptor_->start_shot(instance_, shot, mix(mix(seed_, 0), shot)), "to start a shot");
    is_in_shot_ = true;
}

void ErrorPlugin::end_shot() {
    if (std::exchange(is_in_shot_, false)) require(descriptor_->end_shot(instance_), "to end a shot");
}

std::uint64_t ErrorPlugin::handle(const NativeOp& op, const Simulator& simulator) {
    const auto listed = options_.nanoseconds.find(op.kind);
    Call call{*this, op, simulator, listed != options_.nanoseconds.end() ? listed->second : 0};
    const ResultTable results{&call,
                              [](void* self, Index, bool value) { Call::of(self).result = value ? 1 : 0; },
                              [](void* self, Index, std::uint64_t value) { Call::of(self).result = value; }};
    const Status status =
        descriptor_->handle(instance_, {&call, Call::extract}, call.simulator_table(), results);
    if (call.failure) std::rethrow_exception(call.failure);
    require(status, "at an operation");
    nanoseconds_ += call.duration;
    if (op.kind != Kind::Measure && op.kind != Kind::MeasureLeaked) return 0;
    ++results_;
    if (!call.result || *call.result > (op.kind == Kind::Measure ? 1U : 2U)) {
        fail(Code::InvalidOption, "the error model {} gave {} result for a measurement",
             printable(options_.library), call.result ? "an impossible" : "no");
    }
    return *call.result;
}

}  // namespace hugrun::quantum
