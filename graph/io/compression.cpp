#include "graph/io/compression.hpp"

#include <zstd.h>

#include <algorithm>
#include <utility>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

/// Returns the size of the result. A result larger than the buffer overwrites its own beginning.
std::uint64_t decompress_into(Decompressed& buffer, std::string_view compressed, std::uint64_t limit) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    // In one piece it needs no window to copy from. The stream below tells one kind of failure from another.
    const std::size_t whole = ZSTD_decompressDCtx(context.get(), buffer.bytes.get(), buffer.size,
                                                  compressed.data(), compressed.size());
    if (ZSTD_isError(whole) == 0 && whole > 0 && whole <= limit) return whole;
    ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer input{compressed.data(), compressed.size(), 0};
    ZSTD_outBuffer output{buffer.bytes.get(), buffer.size, 0};
    std::uint64_t overwritten = 0;
    while (true) {
        if (output.pos == output.size) overwritten += std::exchange(output.pos, 0);
        const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
        if (ZSTD_isError(wanted) != 0) {
            fail(Code::CorruptPayload, "the compressed payload is damaged: {}", ZSTD_getErrorName(wanted));
        }
        if (overwritten + output.pos > limit) {
            fail(Code::LimitExceeded, "the payload expands past the limit of {} bytes (--max-bytes)", limit);
        }
        if (input.pos < input.size) continue;
        if (wanted == 0) return overwritten + output.pos;
        if (output.pos < output.size) fail(Code::CorruptPayload, "the file is truncated");
    }
}

}  // namespace

Decompressed decompress(std::string_view compressed, std::uint64_t limit) {
    // Frames need not state their size. Pages of a generous guess cost nothing until they are written, and a
    // wrong guess measures the result for a second attempt.
    constexpr std::uint64_t kLargestGuess = std::uint64_t{64} << 20;
    constexpr std::size_t kLargeInput = std::size_t{256} << 10;
    std::uint64_t size = std::min({limit, kLargestGuess, std::uint64_t{256} * compressed.size()});
    Decompressed result;
    do {
        result.bytes.reset();
        result.size = size + 1;
        // A huge page must be cleared whole, which a small file would not repay.
        const std::size_t capacity = compressed.size() < kLargeInput ? 0 : result.size;
        result.bytes = {static_cast<char*>(capacity == 0 ? ::operator new(result.size)
                                                         : detail::allocate_table(capacity)),
                        {capacity}};
        size = decompress_into(result, compressed, limit);
    } while (size >= result.size);
    result.size = size;
    return result;
}

std::string compress(std::string_view bytes) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string result(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size =
        ZSTD_compress2(context.get(), result.data(), result.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) fail(Code::OutOfMemory, "cannot compress: {}", ZSTD_getErrorName(size));
    result.resize(size);
    return result;
}

}  // namespace hugrun
