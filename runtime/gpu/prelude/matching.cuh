// Whether a type that a module declares is laid out as the runtime's own type for the same data. The latter
// is a scalar, a `Vector`, or a generated struct that has `kFields`.

namespace hugrun {

template <class... Items>
struct List {};

/// Types of one class are interchangeable. HUGR's integers have a width but no sign.
template <class T>
constexpr int kClass = 0;
#define HUGRUN_CLASS(T, number) \
    template <>                 \
    constexpr int kClass<T> = number;
#define HUGRUN_INTEGER_CLASS(T) HUGRUN_CLASS(signed T, sizeof(T)) HUGRUN_CLASS(unsigned T, sizeof(T))
HUGRUN_CLASS(void, -1)
HUGRUN_CLASS(bool, -2)
HUGRUN_CLASS(float, -3)
HUGRUN_CLASS(double, -4)
HUGRUN_INTEGER_CLASS(char)
HUGRUN_INTEGER_CLASS(short)
HUGRUN_INTEGER_CLASS(int)
HUGRUN_INTEGER_CLASS(long)
HUGRUN_INTEGER_CLASS(long long)

/// A `Vector` or a C array has a length above 0.
template <class T>
struct ArrayOf {
    static constexpr Size kLength = 0;
};
template <class T, Size kCount>
struct ArrayOf<T[kCount]> {
    static constexpr Size kLength = kCount;
    using Element = T;
};
template <class T, Size kCount>
struct ArrayOf<Vector<T, kCount>> : ArrayOf<T[kCount]> {};
template <class T>
using ElementOf = typename ArrayOf<T>::Element;

template <class T, class = void>
constexpr int kFieldsOf = 0;
template <class T>
constexpr int kFieldsOf<T, decltype(void(T::kFields))> = T::kFields;

/// Takes apart a struct of so many fields. The runtime generates one for each count that it needs, from a
/// `{}` and a name for each field.
template <int kCount>
struct Fields;
#define HUGRUN_UNWRAP(...) __VA_ARGS__
#define HUGRUN_FIELDS(count, braces, names)                                                       \
    template <>                                                                                   \
    struct hugrun::Fields<count> {                                                                \
        template <class T>                                                                        \
        __device__ static auto takes(int) -> decltype(void(T{HUGRUN_UNWRAP braces}), 0);          \
        template <class T>                                                                        \
        __device__ static auto takes_more(int) -> decltype(void(T{HUGRUN_UNWRAP braces, {}}), 0); \
        template <class T>                                                                        \
        __device__ static void takes(long);                                                       \
        template <class T>                                                                        \
        __device__ static void takes_more(long);                                                  \
        template <class T, class Visitor>                                                         \
        __device__ __forceinline__ static auto visit(T& value, Visitor visitor) {                 \
            auto& [HUGRUN_UNWRAP names] = value;                                                  \
            return visitor(HUGRUN_UNWRAP names);                                                  \
        }                                                                                         \
    };

struct ListTypes {
    template <class... Types>
    __device__ List<Types...> operator()(Types&...) const {
        return {};
    }
};

template <class T, int kCount>
using FieldTypes = decltype(Fields<kCount>::visit(*static_cast<T*>(nullptr), ListTypes()));

template <class T, int kCount>
__device__ constexpr bool has_fields() {
    if constexpr (__is_class(T) && ArrayOf<T>::kLength == 0) {
        return __is_aggregate(T) && kSame<decltype(Fields<kCount>::template takes<T>(0)), int> &&
               kSame<decltype(Fields<kCount>::template takes_more<T>(0)), void>;
    }
    return false;
}

template <class Declared, class Own>
__device__ constexpr bool matches();

template <class... Declared, class... Own>
__device__ constexpr bool all_match(List<Declared...>, List<Own...>) {
    return (matches<Bare<Declared>, Own>() && ...);
}

template <class Declared, class Own>
__device__ constexpr bool matches() {
    if constexpr (kClass<Own> != 0) {
        return kClass<Declared> == kClass<Own>;
    } else if constexpr (ArrayOf<Own>::kLength != 0) {
        if constexpr (ArrayOf<Declared>::kLength == ArrayOf<Own>::kLength)
            return matches<Bare<ElementOf<Declared>>, ElementOf<Own>>();
    } else if constexpr (kFieldsOf<Own> != 0) {
        if constexpr (has_fields<Declared, Own::kFields>()) {
            return sizeof(Declared) == sizeof(Own) && alignof(Declared) == alignof(Own) &&
                   all_match(FieldTypes<Declared, Own::kFields>(), FieldTypes<Own, Own::kFields>());
        }
    }
    return false;
}

/// Never defined. `offsetof` needs a field's name, and NVRTC cannot compare addresses in a constant, so
/// offsets are compared by the optimiser: a call of this that survives it is an error.
template <class Declared>
__device__ void hugrun_misplaced_field();

struct ListAddresses {
    template <class... Types>
    __device__ __forceinline__ Vector<const void*, sizeof...(Types)> operator()(Types&... fields) const {
        return {{&fields...}};
    }
};

template <class Declared, class Own>
__device__ __forceinline__ void check_offsets(const void* address);

template <class Struct, class... Declared, class... Own, Size kCount>
__device__ __forceinline__ void check_fields(List<Declared...>, List<Own...>,
                                             Vector<const void*, kCount> declared,
                                             Vector<const void*, kCount> own) {
    Size i = 0;
    ((declared[i] == own[i] ? check_offsets<Bare<Declared>, Own>(own[i]) : hugrun_misplaced_field<Struct>(),
      ++i),
     ...);
}

/// Checks the offsets of two types that match. It generates no code.
template <class Declared, class Own>
__device__ __forceinline__ void check_offsets(const void* address) {
    if constexpr (kSame<Declared, Own>) {
    } else if constexpr (ArrayOf<Own>::kLength != 0) {
        check_offsets<Bare<ElementOf<Declared>>, ElementOf<Own>>(address);
    } else if constexpr (kFieldsOf<Own> != 0) {
        using Parts = Fields<Own::kFields>;
        check_fields<Declared>(FieldTypes<Declared, Own::kFields>(), FieldTypes<Own, Own::kFields>(),
                               Parts::visit(*static_cast<const Declared*>(address), ListAddresses()),
                               Parts::visit(*static_cast<const Own*>(address), ListAddresses()));
    }
}

}  // namespace hugrun
