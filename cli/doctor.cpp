#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "runtime/health.hpp"

namespace hugrun::cli {
namespace {

ExitStatus examine() {
    for (const auto& [subject, works, detail] : examine_back_ends())
        print(fmt::format("{:5}{}: {}\n", works ? "yes" : "no", subject, detail));
    return ExitStatus::Success;
}

Command doctor_command() {
    return {"doctor", "Say which back ends work on this machine, and why the others do not", {}, examine};
}

const Registration kRegistration(doctor_command);

}  // namespace
}  // namespace hugrun::cli
