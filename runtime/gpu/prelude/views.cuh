// The types through which a module's functions can see arrays.

namespace hugrun {

using Size = decltype(sizeof(0));

template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;

template <class T>
struct Identity {
    using type = T;
};
template <class T>
struct Stripped : Identity<T> {};
template <class T>
struct Stripped<const T> : Stripped<T> {};
template <class T>
struct Stripped<T&> : Stripped<T> {};
template <class T>
struct Stripped<T* __restrict__> : Identity<T*> {};
/// Strips `const`, `&` and `__restrict__` from a type.
template <class T>
using Bare = typename Stripped<T>::type;

/// An array that can be passed and returned by value.
template <class T, Size kLength>
struct Vector {
    __device__ T& operator[](Size i) { return items[i]; }
    __device__ const T& operator[](Size i) const { return items[i]; }
    __device__ static constexpr Size size() { return kLength; }
    __device__ T* begin() { return items; }
    __device__ T* end() { return items + kLength; }
    __device__ const T* begin() const { return items; }
    __device__ const T* end() const { return items + kLength; }

    T items[kLength];
};

template <class T, Size kRows, Size kColumns>
using Matrix = Vector<Vector<T, kColumns>, kRows>;

/// What an index outside an array does.
enum class Boundary { Unchecked, Trap, Clamp, Wrap };

/// An array of any shape, in row-major order.
template <class T, int kRank, Boundary kBoundary = Boundary::Unchecked>
struct NdArray {
    template <class... Indices>
    __device__ T& operator()(Indices... indices) const {
        return data[offset(indices...)];
    }

    template <class... Indices>
    __device__ Bare<T>& grad(Indices... indices) const {
        if (gradient == nullptr) trap("an array is bound without a gradient");
        return gradient[offset(indices...)];
    }

    template <class... Indices>
    __device__ int64_t offset(Indices... indices) const {
        static_assert(sizeof...(indices) == kRank, "hugrun: an array takes one index for each dimension");
        const int64_t all[] = {static_cast<int64_t>(indices)...};
        int64_t at = 0;
        for (int axis = 0; axis < kRank; ++axis) {
            const int64_t length = shape[axis];
            int64_t i = all[axis];
            if (kBoundary == Boundary::Trap && (i < 0 || i >= length)) trap("an index is outside its array");
            if (kBoundary == Boundary::Clamp) i = i < 0 ? 0 : i >= length ? length - 1 : i;
            if (kBoundary == Boundary::Wrap) i = (i % length + length) % length;
            at = at * length + i;
        }
        return at;
    }

    __device__ int64_t size() const {
        int64_t count = 1;
        for (const int64_t length : shape) count *= length;
        return count;
    }

    T* data;
    /// This is null unless a gradient is bound.
    Bare<T>* gradient;
    int64_t shape[kRank];
};

/// How a texel is stored. Unsigned integers stand for fractions from 0 to 1.
template <class Texel>
struct Format {
    static_assert(kSame<Texel, float> || kSame<Texel, double> || kSame<Texel, uint8_t> ||
                      kSame<Texel, uint16_t>,
                  "hugrun: a texel is a float, a double, a uint8_t, a uint16_t or a Vector of one of them");
    using Value = decltype(Texel() * 1.0F);
    static constexpr bool kIsFraction = sizeof(Texel) <= 2;
    static constexpr Value kOne = kIsFraction ? (sizeof(Texel) == 1 ? 255 : 65535) : 1;

    __device__ static Value decode(Texel texel) { return texel / kOne; }
    __device__ static Texel encode(Value value) {
        return kIsFraction ? (value > 0 ? (value < 1 ? value : 1) : 0) * kOne + Value(0.5) : value;
    }
    __device__ static void add(Value& sum, Texel texel, double weight) {
        sum += decode(texel) * Value(weight);
    }
};

template <class Channel, Size kChannels>
struct Format<Vector<Channel, kChannels>> {
    using Texel = Vector<Channel, kChannels>;
    using Value = Vector<typename Format<Channel>::Value, kChannels>;

    __device__ static Value decode(const Texel& texel) {
        Value value;
        for (Size i = 0; i < kChannels; ++i) value[i] = Format<Channel>::decode(texel[i]);
        return value;
    }
    __device__ static Texel encode(const Value& value) {
        Texel texel;
        for (Size i = 0; i < kChannels; ++i) texel[i] = Format<Channel>::encode(value[i]);
        return texel;
    }
    __device__ static void add(Value& sum, const Texel& texel, double weight) {
        for (Size i = 0; i < kChannels; ++i) Format<Channel>::add(sum[i], texel[i], weight);
    }
};

/// An input that is read between its texels. Its edges extend for ever.
template <class Texel, int kRank>
struct Texture {
    using Value = typename Format<Texel>::Value;

    template <class... Indices>
    __device__ Value fetch(Indices... indices) const {
        return Format<Texel>::decode(texels(indices...));
    }

    /// Interpolates linearly. Coordinates run from 0 to 1 along each axis, so texel i of n is at (i + 0.5) /
    /// n.
    template <class... Coordinates>
    __device__ Value sample(Coordinates... coordinates) const {
        static_assert(sizeof...(coordinates) == kRank,
                      "hugrun: a texture takes one coordinate for each axis");
        const double all[] = {static_cast<double>(coordinates)...};
        Value sum = {};
        for (int corner = 0; corner < 1 << kRank; ++corner) {
            int64_t at = 0;
            double weight = 1;
            for (int axis = 0; axis < kRank; ++axis) {
                const int64_t length = texels.shape[axis];
                const double position = fmin(fmax(all[axis] * length - 0.5, 0.0), length - 1.0);
                const int64_t below = static_cast<int64_t>(position);
                const bool is_above = (corner >> axis & 1) != 0;
                weight *= is_above ? position - below : 1 - (position - below);
                at = at * length + below + is_above;
            }
            if (weight != 0) Format<Texel>::add(sum, texels.data[at], weight);
        }
        return sum;
    }

    NdArray<const Texel, kRank, Boundary::Clamp> texels;
};

/// An output that is read and written texel by texel.
template <class Texel, int kRank>
struct RwTexture {
    using Value = typename Format<Texel>::Value;

    template <class... Indices>
    __device__ Value load(Indices... indices) const {
        return Format<Texel>::decode(texels(indices...));
    }

    template <class... Indices>
    __device__ void store(const Value& value, Indices... indices) const {
        texels(indices...) = Format<Texel>::encode(value);
    }

    NdArray<Texel, kRank, Boundary::Trap> texels;
};

}  // namespace hugrun
