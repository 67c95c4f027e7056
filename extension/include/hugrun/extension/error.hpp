#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

// One row per kind of fault: its enumerator and the name that messages and tools see. Names never change.
#define HUGRUN_CODES(ROW)                                \
    ROW(UnreadableFile, "unreadable-file")               \
    ROW(UnwritableFile, "unwritable-file")               \
    ROW(NotAnEnvelope, "not-an-envelope")                \
    ROW(UnsupportedFormat, "unsupported-format")         \
    ROW(CorruptPayload, "corrupt-payload")               \
    ROW(LimitExceeded, "limit-exceeded")                 \
    ROW(MalformedModel, "malformed-model")               \
    ROW(InvalidDefinition, "invalid-definition")         \
    ROW(UnknownExtension, "unknown-extension")           \
    ROW(UnknownSymbol, "unknown-symbol")                 \
    ROW(ArgumentCount, "argument-count")                 \
    ROW(ArgumentKind, "argument-kind")                   \
    ROW(NotAType, "not-a-type")                          \
    ROW(BoundMismatch, "bound-mismatch")                 \
    ROW(InvalidVariable, "invalid-variable")             \
    ROW(SignatureMismatch, "signature-mismatch")         \
    ROW(InvalidConstant, "invalid-constant")             \
    ROW(InvalidOp, "invalid-op")                         \
    ROW(WrongParent, "wrong-parent")                     \
    ROW(WrongChildren, "wrong-children")                 \
    ROW(RowMismatch, "row-mismatch")                     \
    ROW(NoSuchPort, "no-such-port")                      \
    ROW(UnconnectedInput, "unconnected-input")           \
    ROW(SeveralSources, "several-sources")               \
    ROW(LinearValueDropped, "linear-value-dropped")      \
    ROW(LinearValueCopied, "linear-value-copied")        \
    ROW(SuccessorCount, "successor-count")               \
    ROW(PortKindMismatch, "port-kind-mismatch")          \
    ROW(TypeMismatch, "type-mismatch")                   \
    ROW(Cycle, "cycle")                                  \
    ROW(NonLocalLinearValue, "non-local-linear-value")   \
    ROW(OutOfScope, "out-of-scope")                      \
    ROW(NotDominated, "not-dominated")                   \
    ROW(InvalidEntryPoint, "invalid-entry-point")        \
    ROW(DuplicateName, "duplicate-name")                 \
    ROW(ResourceDropped, "resource-dropped")             \
    ROW(DuplicateOrderEdge, "duplicate-order-edge")      \
    ROW(EmptyTag, "empty-tag")                           \
    ROW(Unsupported, "unsupported")                      \
    ROW(UndefinedFunction, "undefined-function")         \
    ROW(InvalidOption, "invalid-option")                 \
    ROW(ModuleNotFound, "module-not-found")              \
    ROW(ModuleDoesNotCompile, "module-does-not-compile") \
    ROW(WrongPrototype, "wrong-prototype")               \
    ROW(DeviceUnavailable, "device-unavailable")         \
    ROW(DeviceFailure, "device-failure")                 \
    ROW(OutOfMemory, "out-of-memory")                    \
    ROW(InvalidConfig, "invalid-config")                 \
    ROW(InvalidManifest, "invalid-manifest")             \
    ROW(Conflict, "conflict")                            \
    ROW(InvalidPlugin, "invalid-plugin")                 \
    ROW(OpFailed, "op-failed")                           \
    ROW(NotExpressible, "not-expressible")

namespace hugrun {

enum class Code : std::uint8_t {
#define HUGRUN_ROW(enumerator, name) enumerator,
    HUGRUN_CODES(HUGRUN_ROW)
#undef HUGRUN_ROW
};

std::string_view to_string(Code code);

/// The base of every exception that hugrun throws for bad input or a failed run.
class Error : public std::runtime_error {
  public:
    Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

    Code code() const { return code_; }

  private:
    Code code_;
};

/// An `Error` whose cause is that one thing was found where another was expected.
class Mismatch : public Error {
  public:
    Mismatch(Code code, const std::string& message, std::string expected, std::string found);

    const std::string& expected() const { return sides_->first; }
    const std::string& found() const { return sides_->second; }

  private:
    std::shared_ptr<const std::pair<std::string, std::string>> sides_;
};

}  // namespace hugrun
