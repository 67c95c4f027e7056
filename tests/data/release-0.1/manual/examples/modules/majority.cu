// The kernels of majority.json. Each thread takes one check.

template <int kRounds, int kChecks>
__global__ void count_rounds(const hugrun::Matrix<bool, kRounds, kChecks>& rounds, int64_t* counts) {
    for (const auto& round : rounds) counts[threadIdx.x] += round[threadIdx.x];
}

__global__ void vote(const int64_t* counts, int64_t rounds, bool* fired) {
    fired[threadIdx.x] = 2 * counts[threadIdx.x] > rounds;
}
