// Turns the runtime's buffers into the parameters that a module's function declares. Each `bind` returns
// `Mismatch` if it cannot.

namespace hugrun {

struct Mismatch {};

/// An input if `Own` is const, else an output.
template <class Own>
struct Buffer {
    Own* address;
    void* gradient = nullptr;
};

/// A buffer that has a gradient, and so suits only an `NdArray`.
template <class Own>
struct Dual : Buffer<Own> {};

/// Arguments that arrive as the fields of one struct. `with(f)` calls `f` with them.
template <class... Sources>
struct Pack {
    template <class Function, class... Earlier>
    __device__ auto with(Function function, Earlier... earlier) const {
        return function(earlier...);
    }
};

template <class First, class... Others>
struct Pack<First, Others...> {
    template <class Function, class... Earlier>
    __device__ auto with(Function function, Earlier... earlier) const {
        return others.with(function, earlier..., first);
    }

    First first;
    Pack<Others...> others;
};

__device__ inline Pack<> pack() { return {}; }

template <class First, class... Others>
__device__ Pack<First, Others...> pack(First first, Others... others) {
    return {first, pack(others...)};
}

template <class T>
constexpr bool kIsConst = kSame<T, const T>;

/// Whether `Own` is `kRank` arrays deep in `Element`, which is const for an input and only for one.
template <class Element, class Own, int kRank>
__device__ constexpr bool has_elements() {
    if constexpr (kIsConst<Element> != kIsConst<Own>) {
        return false;
    } else if constexpr (kRank == 0) {
        return matches<Bare<Element>, Bare<Own>>();
    } else if constexpr (ArrayOf<Bare<Own>>::kLength != 0) {
        return has_elements<Bare<Element>, ElementOf<Bare<Own>>, kRank - 1>();
    }
    return false;
}

/// Fills in the shape, and returns the first element.
template <class Element, class Own, int kRank>
__device__ __forceinline__ Element* descend(const void* address, int64_t* shape) {
    if constexpr (kRank == 0) {
        check_offsets<Bare<Element>, Own>(address);
        return static_cast<Element*>(const_cast<void*>(address));
    } else {
        *shape = ArrayOf<Own>::kLength;
        return descend<Element, ElementOf<Own>, kRank - 1>(address, shape + 1);
    }
}

/// How `Parameter`, which is bare, sees a buffer. `kIsView` is false for plain data.
template <class Parameter>
struct View {
    static constexpr bool kIsView = false;
};

template <class T, int kRank, Boundary kBoundary>
struct View<NdArray<T, kRank, kBoundary>> {
    static constexpr bool kIsView = true;

    template <class Own>
    __device__ static auto of(Buffer<Own> buffer) {
        if constexpr (has_elements<T, Own, kRank>()) {
            NdArray<T, kRank, kBoundary> array;
            array.data = descend<T, Bare<Own>, kRank>(buffer.address, array.shape);
            array.gradient = static_cast<Bare<T>*>(buffer.gradient);
            return array;
        } else {
            return Mismatch();
        }
    }
};

/// A pointer is to the whole buffer, or to its first element at any depth.
template <class T>
struct View<T*> {
    static constexpr bool kIsView = true;

    template <int kRank = 0, class Own>
    __device__ static auto of(Buffer<Own> buffer) {
        if constexpr (has_elements<T, Own, kRank>()) {
            int64_t shape[kRank + 1];
            return descend<T, Bare<Own>, kRank>(buffer.address, shape);
        } else if constexpr (kRank < 8) {
            return of<kRank + 1>(buffer);
        } else {
            return Mismatch();
        }
    }
};

template <class AnyTexture>
struct TextureView {
    static constexpr bool kIsView = true;

    template <class Own>
    __device__ static auto of(Buffer<Own> buffer) {
        auto texels = View<decltype(AnyTexture::texels)>::of(buffer);
        if constexpr (kSame<decltype(texels), Mismatch>) {
            return Mismatch();
        } else {
            return AnyTexture{texels};
        }
    }
};
template <class Texel, int kRank>
struct View<Texture<Texel, kRank>> : TextureView<Texture<Texel, kRank>> {};
template <class Texel, int kRank>
struct View<RwTexture<Texel, kRank>> : TextureView<RwTexture<Texel, kRank>> {};

template <class T>
struct View<SparseBuilder<T>> {
    static constexpr bool kIsView = true;

    template <Size kRows, Size kColumns, Size kCapacity>
    __device__ static SparseBuilder<T> of(Buffer<SparseStorage<T, kRows, kColumns, kCapacity>> buffer) {
        return {kRows, kColumns, kCapacity, &buffer.address->count, buffer.address->triplets};
    }
    template <class Own>
    __device__ static Mismatch of(Buffer<Own>);
};

template <class T>
struct View<SparseMatrix<T>> {
    static constexpr bool kIsView = true;

    template <Size kRows, Size kColumns, Size kCapacity>
    __device__ static SparseMatrix<T> of(Buffer<const SparseStorage<T, kRows, kColumns, kCapacity>> buffer) {
        return {kRows, kColumns, buffer.address->starts, buffer.address->triplets};
    }
    template <class Own>
    __device__ static Mismatch of(Buffer<Own>);
};

/// Whether a function can change its caller's value through this parameter.
template <class Parameter>
constexpr bool kWrites = false;
template <class T>
constexpr bool kWrites<T&> = !kIsConst<T>;

template <class Parameter, class Own>
__device__ decltype(auto) bind(Buffer<Own> buffer) {
    using Declared = Bare<Parameter>;
    if constexpr (View<Declared>::kIsView && !kWrites<Parameter>) {
        return View<Declared>::of(buffer);
    } else if constexpr (kWrites<Parameter> == kIsConst<Own> || !matches<Declared, Bare<Own>>()) {
        return Mismatch();
    } else {
        return *descend<Declared, Bare<Own>, 0>(buffer.address, nullptr);
    }
}

template <class T>
constexpr bool kIsNdArray = false;
template <class T, int kRank, Boundary kBoundary>
constexpr bool kIsNdArray<NdArray<T, kRank, kBoundary>> = true;

template <class Parameter, class Own>
__device__ auto bind(Dual<Own> dual) {
    if constexpr (kIsNdArray<Bare<Parameter>>) {
        return bind<Parameter>(static_cast<Buffer<Own>>(dual));
    } else {
        return Mismatch();
    }
}

template <class Struct, class FieldList>
struct Gather;

template <class Parameter, class... Sources>
__device__ auto bind(Pack<Sources...> pack) {
    constexpr int kCount = sizeof...(Sources);
    if constexpr (!kWrites<Parameter> && has_fields<Bare<Parameter>, kCount>()) {
        return pack.with(Gather<Bare<Parameter>, FieldTypes<Bare<Parameter>, kCount>>());
    } else {
        return Mismatch();
    }
}

template <class... Parameters, class... Sources>
__device__ constexpr bool can_bind(List<Parameters...>, List<Sources...>) {
    if constexpr (sizeof...(Parameters) == sizeof...(Sources))
        return (!kSame<decltype(bind<Parameters>(*static_cast<Sources*>(nullptr))), Mismatch> && ...);
    return false;
}

template <class Struct, class... Declared>
struct Gather<Struct, List<Declared...>> {
    template <class... Sources>
    __device__ auto operator()(Sources... sources) const {
        if constexpr (can_bind(List<Declared...>(), List<Sources...>())) {
            return Struct{static_cast<Declared>(bind<Declared>(sources))...};
        } else {
            return Mismatch();
        }
    }
};

}  // namespace hugrun
