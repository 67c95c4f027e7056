// Sparse matrices: one step adds triplets, and later steps read the rows that they make.

namespace hugrun {

__device__ inline unsigned rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

template <class T>
struct Triplet {
    unsigned row;
    unsigned column;
    T value;
};

/// All zeros is the empty matrix.
template <class T, Size kRows, Size kColumns, Size kCapacity>
struct SparseStorage {
    unsigned count;
    unsigned starts[kRows + 1];
    Triplet<T> triplets[kCapacity];
};

/// An output: `matrix(i, j) += x` and `-= x`, from any thread.
template <class T>
struct SparseBuilder {
    struct Entry {
        __device__ void operator+=(T value) const {
            const unsigned at = atomicAdd(builder.count, 1U);
            if (at >= builder.capacity) trap("a sparse matrix has more triplets than it has room for");
            builder.triplets[at] = {row, column, value};
        }
        __device__ void operator-=(T value) const { *this += -value; }

        const SparseBuilder& builder;
        unsigned row;
        unsigned column;
    };

    __device__ Entry operator()(int64_t row, int64_t column) const {
        if (row < 0 || row >= rows || column < 0 || column >= columns)
            trap("an index is outside its sparse matrix");
        return {*this, static_cast<unsigned>(row), static_cast<unsigned>(column)};
    }

    int64_t rows;
    int64_t columns;
    Size capacity;
    unsigned* count;
    Triplet<T>* triplets;
};

/// An input, with one triplet for each place that has been added to.
template <class T>
struct SparseMatrix {
    struct Row {
        __device__ const Triplet<T>* begin() const { return first; }
        __device__ const Triplet<T>* end() const { return last; }

        const Triplet<T>* first;
        const Triplet<T>* last;
    };

    /// Returns a row's entries, in order of column.
    __device__ Row row(int64_t i) const {
        if (i < 0 || i >= rows) trap("an index is outside its sparse matrix");
        return {triplets + starts[i], triplets + starts[i + 1]};
    }

    __device__ T operator()(int64_t i, int64_t column) const {
        for (const Triplet<T>& triplet : row(i)) {
            if (triplet.column == column) return triplet.value;
        }
        return T();
    }

    int64_t rows;
    int64_t columns;
    const unsigned* starts;
    const Triplet<T>* triplets;
};

/// Sorts the triplets, adds up those of one place, and finds the rows. One block runs it. Values are sorted
/// too, so that the sums do not depend on the order in which threads added them.
template <class T, Size kRows, Size kColumns, Size kCapacity>
__device__ void assemble(SparseStorage<T, kRows, kColumns, kCapacity>& matrix) {
    Triplet<T>* const all = matrix.triplets;
    const unsigned count = matrix.count;
    // A bitonic network in which every comparison ascends, so that missing items act as the largest.
    for (unsigned run = 2; run / 2 < count; run *= 2) {
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            for (unsigned i = rank_in_block(); i < count; i += threads_in_block()) {
                const unsigned k = i ^ (gap == run / 2 ? run - 1 : gap);
                if (k < i || k >= count) continue;
                const Triplet<T> a = all[i], b = all[k];
                if (a.row != b.row         ? a.row < b.row
                    : a.column != b.column ? a.column < b.column
                                           : a.value <= b.value)
                    continue;
                all[i] = b;
                all[k] = a;
            }
            __syncthreads();
        }
    }
    __syncthreads();
    if (rank_in_block() != 0) return;
    unsigned kept = 0;
    for (unsigned row = 0, i = 0; row < kRows; ++row) {
        for (; i < count && all[i].row == row; ++i) {
            if (kept > matrix.starts[row] && all[kept - 1].column == all[i].column) {
                all[kept - 1].value += all[i].value;
            } else {
                all[kept++] = all[i];
            }
        }
        matrix.starts[row + 1] = kept;
    }
    matrix.count = kept;
}

}  // namespace hugrun
