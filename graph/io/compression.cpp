#include "graph/io/compression.hpp"

#include <zstd.h>

#include <memory>

#include "extension/fail.hpp"

namespace hugrun {

std::string decompress(std::string_view compressed, std::uint64_t limit) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    ZSTD_inBuffer input{compressed.data(), compressed.size(), 0};
    std::string result;
    std::size_t done = 0;
    while (true) {
        if (done == result.size())
            result.resize(std::min(limit + 1, std::max(2 * done, 8 * input.size + 64)));
        ZSTD_outBuffer output{result.data(), result.size(), done};
        const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
        done = output.pos;
        if (ZSTD_isError(wanted) != 0) {
            fail(Code::CorruptPayload, "the compressed payload is damaged: {}", ZSTD_getErrorName(wanted));
        }
        if (done > limit) fail(Code::LimitExceeded, "the payload expands past the limit of {} bytes", limit);
        if (input.pos < input.size) continue;
        if (wanted == 0) break;
        if (done < result.size()) fail(Code::CorruptPayload, "the file is truncated");
    }
    result.resize(done);
    return result;
}

}  // namespace hugrun
