// Writes the events of a trace as lines of text or JSON, and reads faults back from the latter.

#include <algorithm>
#include <charconv>
#include <set>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "extension/spelling.hpp"
#include "hugrun/runtime/trace.hpp"

namespace hugrun {
namespace {

using Kind = TraceEvent::Kind;

/// Returns whether a frame has a line outside Guppy's standard library, whose functions wrap most ops.
bool is_users_own(const StackFrame& frame) {
    return frame.source && frame.source->file.find("guppylang/std/") == std::string::npos;
}

std::string line_of(const SourceLine& source) { return fmt::format("{}:{}", source.file, source.line); }

/// Sites are written in hexadecimal, since many readers of JSON round numbers of 64 bits.
std::string site_text(std::uint64_t site) { return fmt::format("\"{:016x}\"", site); }

std::string describe(const TraceEvent& event) {
    std::string text = printable(event.name);
    const std::string value = event.value ? to_json(*event.value) : "";
    const auto without_brackets = [](const std::string& list) { return list.substr(1, list.size() - 2); };
    if (event.kind == Kind::Gate && event.value) text += fmt::format("({})", without_brackets(value));
    if (event.kind == Kind::Call) text += fmt::format("({})", without_brackets(event.detail));
    for (const std::uint64_t qubit : event.qubits) text += fmt::format(" q{}", qubit);
    if (event.kind != Kind::Gate && event.value && (value != "[]" || event.kind == Kind::Output))
        text += " = " + (event.kind == Kind::Call ? without_brackets(value) : value);
    if (event.kind != Kind::Call && !event.detail.empty()) text += ", " + printable(event.detail);
    return text;
}

std::string place_of(const StackFrame& frame) {
    if (!frame.source) return fmt::format("in {}", printable(frame.function));
    return fmt::format("{}:{} in {}", printable(frame.source->file), frame.source->line,
                       printable(frame.function));
}

FaultAtSite read_fault(const JsonView& line) {
    const JsonView site = line["site"];
    const std::string_view digits = site.string();
    FaultAtSite fault{.name = std::string(line["name"].string())};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), fault.site, 16);
    if (error != std::errc() || end != digits.end()) site.reject("expected up to 16 hexadecimal digits");
    return fault;
}

}  // namespace

const StackFrame* ShotTrace::frame_of(const TraceEvent& event) const {
    const std::vector<StackFrame>& stack = stacks[event.stack];
    auto found = std::ranges::find_if(stack, is_users_own);
    if (found == stack.end()) found = stack.begin();
    return found != stack.end() ? &*found : nullptr;
}

std::optional<std::string> ShotTrace::source_of(const TraceEvent& event) const {
    const StackFrame* const frame = frame_of(event);
    return frame != nullptr && frame->source ? std::optional(line_of(*frame->source)) : std::nullopt;
}

std::string_view to_string(TraceEvent::Kind kind) {
    constexpr std::string_view kNames[] = {"allocate", "gate", "fault",  "measure", "reset",
                                           "free",     "call", "output", "end"};
    return kNames[static_cast<std::size_t>(kind)];
}

std::string to_string(const ShotTrace& trace, const TraceEvent& event) {
    constexpr std::ptrdiff_t kMostFrames = 8;
    const StackFrame* const frame = trace.frame_of(event);
    if (frame == nullptr) return fmt::format("{:8} {}", to_string(event.kind), describe(event));
    std::string text = fmt::format("{:8} {:32} {}", to_string(event.kind), describe(event), place_of(*frame));
    if (event.kind != Kind::Fault) return text;
    // Faults are few, and which call they struck in is often what matters.
    const std::vector<StackFrame>& stack = trace.stacks[event.stack];
    const std::ptrdiff_t callers = &stack.back() - frame;
    for (const StackFrame& caller : std::span(frame + 1, std::min(callers, kMostFrames)))
        text += ", from " + place_of(caller);
    return callers > kMostFrames ? text + ", ..." : text;
}

std::string to_json(const ShotTrace& trace, const TraceEvent& event) {
    const std::optional<std::string> source = trace.source_of(event);
    std::string text =
        fmt::format(R"({{"kind": "{}", "name": {}, "qubits": [{}], "value": {}, "source": {})",
                    to_string(event.kind), json_quoted(event.name), with_commas(event.qubits),
                    event.value ? to_json(*event.value) : "null", source ? json_quoted(*source) : "null");
    if (event.kind == Kind::Call) {
        text += R"(, "arguments": )" + event.detail;
    } else if (!event.detail.empty()) {
        text += fmt::format(R"(, "{}": {})", event.kind == Kind::End ? "message" : "cause",
                            json_quoted(event.detail));
    }
    if (event.site) text += R"(, "site": )" + site_text(*event.site);
    if (event.kind != Kind::Fault) return text + '}';
    const auto show = [](const StackFrame& frame) {
        return fmt::format("[{}, {}]", json_quoted(frame.function),
                           frame.source ? json_quoted(line_of(*frame.source)) : "null");
    };
    return text + fmt::format(R"(, "stack": [{}]}})", with_commas(trace.stacks[event.stack], show));
}

std::string to_json(const FaultAtSite& fault) {
    return fmt::format(R"({{"kind": "fault", "name": {}, "site": {}}})", json_quoted(fault.name),
                       site_text(fault.site));
}

std::vector<FaultAtSite> read_faults(std::string_view lines, const std::string& subject) {
    std::vector<FaultAtSite> faults;
    std::set<std::uint64_t> sites;
    for (std::size_t number = 1; !lines.empty(); ++number) {
        const std::size_t length = std::min(lines.find_first_of("\r\n"), lines.size());
        const std::string_view line = trimmed(lines.substr(0, length));
        lines.remove_prefix(
            std::min(length + (lines.substr(length).starts_with("\r\n") ? 2 : 1), lines.size()));
        // Other events are skipped unread, since an output may hold a NaN, which is not JSON.
        if (line.empty() || (line.starts_with(R"({"kind": ")") && !line.starts_with(R"({"kind": "fault")")))
            continue;
        const JsonDocument document(line, Code::InvalidOption, fmt::format("{}, line {}", subject, number));
        const JsonView root = document.root();
        // A fault with no site is the program's own doing.
        if (root["kind"].string() != "fault" || (!root.find("site") && root.find("cause"))) continue;
        if (!sites.insert(faults.emplace_back(read_fault(root)).site).second)
            root["site"].reject("an earlier fault has the same site");
    }
    return faults;
}

}  // namespace hugrun
