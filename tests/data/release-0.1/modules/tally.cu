// The module that libhugrun_gpu.so.json names: each context keeps a running total.

struct Tally {
    int64_t total;
};
HUGRUN_STATE(Tally)

extern "C" __device__ void add(Tally& tally, int64_t amount) { tally.total += amount; }

extern "C" __device__ int64_t total(const Tally& tally) { return tally.total; }
HUGRUN_ID(2, total)

extern "C" __device__ double scaled(const Tally& tally, double factor, uint64_t offset) {
    return factor * static_cast<double>(tally.total) + static_cast<double>(offset);
}
