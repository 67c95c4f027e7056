// The device code of all.json.

struct Calls {
    int64_t count;
};
HUGRUN_STATE(Calls)

__device__ int64_t calls(const Calls& calls) { return calls.count; }

template <class T>
__device__ T larger(T a, T b) {
    return a > b ? a : b;
}

// The operator's state is one 64-bit factor.
extern "C" __device__ void scale(void* state, void* item, void* result) {
    *static_cast<int64_t*>(result) = *static_cast<int64_t*>(state) * *static_cast<int64_t*>(item);
}

template <class T, int kCount>
__global__ void add_reversed(Calls& calls, const T* items, T* totals) {
    extern __shared__ int64_t staged[];
    staged[threadIdx.x] = items[threadIdx.x];
    __syncthreads();
    totals[threadIdx.x] += staged[kCount - 1 - threadIdx.x];
    if (threadIdx.x == 0) ++calls.count;
}

struct Line {
    const double* points;
    double slope;
    bool is_negated;
};

__global__ void link(const Line& line, hugrun::SparseBuilder<double> matrix) {
    const int i = blockIdx.x;
    matrix(i, i) += (line.is_negated ? -line.slope : line.slope) * line.points[i];
}

__global__ void apply(hugrun::SparseMatrix<double> matrix, hugrun::NdArray<const double, 1> x, double* y) {
    y[threadIdx.x] = matrix(threadIdx.x, threadIdx.x) * x(threadIdx.x);
    x.grad(threadIdx.x) = matrix(threadIdx.x, threadIdx.x);
}
