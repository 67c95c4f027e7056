#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/modules/linker.hpp"
#include "runtime/modules/recorded_calls.hpp"

namespace hugrun::modules {

/// The contexts of the shots that one thread runs. State is kept for each handle, module and lane, and starts
/// on first use. A handle keeps its sessions, with their streams and buffers, when its lanes are disposed of.
///
/// Arguments and results are as `Session` has them. A failure throws `Error`, after which the lanes of the
/// call must be disposed of.
class Contexts : public bytecode::Resources {
  public:
    /// At most this many contexts may be open, and their handles are numbered from 0.
    static constexpr std::size_t kMostOpen = 65'536;

    /// The flag must outlive this.
    Contexts(std::shared_ptr<const Linked> linked, const StopFlag& stop)
        : linked_(std::move(linked)), stop_(stop) {}

    const Linked& linked() const { return *linked_; }
    static bool has_side_effects(const Linked& linked);

    void call(Word context, Word module, Word lookup, Lanes lanes, std::span<const Word> arguments);
    /// Each lane has an unread call on this handle. They need not be the same call.
    void wait(Word context, Lanes lanes, std::span<Word> results);
    void dispose(Word context, Lanes lanes);
    void use_log(CallLog& log) override;
    void start_shot(Journal& journal) override { journal_ = &journal; }
    /// Disposes of every lane of every handle.
    void end_shot() noexcept override;
    /// Does the same for the modules without side effects, whose calls are made again.
    void end_with_pending_shots(bool /*has_group_finished*/) noexcept override;

  private:
    struct Callee {
        std::uint32_t module;
        std::uint32_t lookup;
    };

    struct Context {
        bool is_used = false;
        /// There is a session for each module, which is opened on first use.
        std::vector<std::unique_ptr<Session>> sessions;
        /// For each lane, this says which function it called last.
        std::vector<Callee> callees;
    };

    [[noreturn]] void fail_in(Callee callee, Lanes lanes, std::string_view cause) const;

    bool is_recorded(std::size_t module) const {
        return recorded_ && recorded_->is_needed() && linked_->modules[module].module->has_side_effects();
    }

    std::shared_ptr<const Linked> linked_;
    /// This is absent unless a module has side effects.
    std::optional<RecordedCalls> recorded_;
    const StopFlag& stop_;
    Journal* journal_ = nullptr;
    std::vector<Context> contexts_;
};

}  // namespace hugrun::modules
