// Kernels that see their buffers through the prelude's types.

using hugrun::Boundary;
using hugrun::NdArray;

__global__ void neighbours(NdArray<const double, 2, Boundary::Clamp> clamped,
                           const NdArray<const double, 2, Boundary::Wrap>& wrapped, NdArray<double, 2> sums) {
    const int i = threadIdx.y, k = threadIdx.x;
    sums(i, k) = clamped(i - 1, k + 1) + 16 * wrapped(i + 1, k - 2);
}

/// y = x², and the gradient of x from that of y.
__global__ void square(NdArray<const double, 1> x, NdArray<double, 1> y) {
    y(threadIdx.x) = x(threadIdx.x) * x(threadIdx.x);
    x.grad(threadIdx.x) += 2 * x(threadIdx.x) * y.grad(threadIdx.x);
}

struct Line {
    double slope;
    float offset;
};

struct Fit {
    const double* points;
    Line line;
    int8_t sign;
    bool is_doubled;
};

__global__ void evaluate(const Fit& fit, double* heights) {
    const double height = fit.line.slope * fit.points[threadIdx.x] + fit.line.offset;
    heights[threadIdx.x] = fit.sign * height * (fit.is_doubled ? 2 : 1);
}

/// Adds the Laplacian of one edge of a graph.
__global__ void add_edges(const int64_t* ends, const double* weights, hugrun::SparseBuilder<double> matrix) {
    const int64_t a = ends[2 * threadIdx.x], b = ends[2 * threadIdx.x + 1];
    matrix(a, a) += weights[threadIdx.x];
    matrix(b, b) += weights[threadIdx.x];
    matrix(a, b) -= weights[threadIdx.x];
    matrix(b, a) -= weights[threadIdx.x];
}

__global__ void times_sparse(hugrun::SparseMatrix<double> matrix, const double* x, double* y,
                             double* diagonal) {
    for (const auto& entry : matrix.row(threadIdx.x)) y[threadIdx.x] += entry.value * x[entry.column];
    diagonal[threadIdx.x] = matrix(threadIdx.x, threadIdx.x);
}

using Colour = hugrun::Vector<uint8_t, 2>;

__global__ void paint(NdArray<const double, 2> levels, hugrun::RwTexture<float, 2> grey,
                      hugrun::RwTexture<Colour, 2> colour) {
    const int i = threadIdx.y, k = threadIdx.x;
    grey.store(levels(i, k), i, k);
    colour.store({grey.load(i, k), 0.5F}, i, k);
}

__global__ void look(hugrun::Texture<float, 2> grey, hugrun::Texture<Colour, 2> colour, double u, double v,
                     double& sampled, double& past_edge, int64_t* channels) {
    sampled = grey.sample(u, v);
    past_edge = grey.sample(-3.0, 7.0) + 16 * grey.fetch(9, -1);
    for (int i = 0; i < 2; ++i) channels[i] = llrint(255 * colour.fetch(1, 2)[i]);
}
