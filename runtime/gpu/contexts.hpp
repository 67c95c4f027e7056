#pragma once

#include "runtime/gpu/linker.hpp"
#include "runtime/vm/executable.hpp"

namespace hugrun::gpu {

/// The contexts of the shots that one thread runs. A context that is disposed of keeps its sessions, with
/// their streams and buffers but not their state, for the next one.
class Contexts : public vm::Resources {
  public:
    static constexpr std::size_t kMostOpen = 65'536;

    explicit Contexts(std::shared_ptr<const Linked> linked) : linked_(std::move(linked)) {}

    Word open();
    void call(Word context, Word module, Word lookup, std::span<const Word> arguments);
    void wait(Word context, std::span<Word> results);
    void dispose(Word context) noexcept;
    void end_shot() noexcept override;

  private:
    struct Context {
        bool is_open = false;
        /// By module, opened on first use.
        std::vector<std::unique_ptr<Session>> sessions;
        /// Of the latest call.
        Word module = 0;
        Word lookup = 0;
    };

    [[noreturn]] void fail_in(const Context& context, std::string_view cause) const;

    std::shared_ptr<const Linked> linked_;
    std::vector<Context> contexts_;
    std::size_t lowest_free_ = 0;  // No closed context is lower.
};

}  // namespace hugrun::gpu
