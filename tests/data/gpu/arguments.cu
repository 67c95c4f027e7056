// A function for each way in which plain data can cross.

using hugrun::Matrix;
using hugrun::Vector;

struct Reading {
    bool is_valid;
    double level;
    int8_t channel;
};

struct Record {
    int16_t tag;
    Reading readings[2];
    Vector<bool, 3> flags;
};

__device__ Vector<double, 2> apply(const Matrix<double, 2, 3>& matrix, Vector<double, 3> vector,
                                   const double& shift) {
    Vector<double, 2> result = {shift, shift};
    for (int i = 0; i < 6; ++i) result[i / 3] += matrix[i / 3][i % 3] * vector[i % 3];
    return result;
}

__device__ Matrix<int64_t, 3, 2> transpose(const int64_t (&matrix)[2][3]) {
    Matrix<int64_t, 3, 2> result;
    for (int i = 0; i < 6; ++i) result[i % 3][i / 3] = matrix[i / 3][i % 3];
    return result;
}

__device__ Record revise(Record record) {
    return {static_cast<int16_t>(-record.tag),
            {record.readings[1], record.readings[0]},
            {!record.flags[0], record.flags[2], record.flags[1]}};
}

struct Extremes {
    int64_t least;
    int64_t most;
};

__device__ Extremes extremes(hugrun::NdArray<const int64_t, 1> items) {
    Extremes found = {items(0), items(0)};
    for (int64_t i = 0; i < items.size(); ++i)
        found = {min(found.least, items(i)), max(found.most, items(i))};
    return found;
}

__device__ double valid_level(const Reading* __restrict__ readings, int64_t index) {
    return readings[index].is_valid ? readings[index].level : -100;
}
