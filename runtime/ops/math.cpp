// arithmetic.math and the functions of arithmetic.float, which are registered as a plugin's ops are.

#include <cmath>

#include "hugrun/extension/plugin.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/plugins/emit.hpp"

namespace hugrun::ops {
namespace {

/// Unlike C's, these give NaN if either operand is NaN, and put -0 below +0.
double minimum(double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return a + b;
    return a < b || (a == b && std::signbit(a)) ? a : b;
}
double maximum(double a, double b) { return -minimum(-a, -b); }

void set_up(Plugin& plugin) {
    plugin.formula<::fabs>("arithmetic.float.fabs");
    plugin.formula<::ceil>("arithmetic.float.fceil");
    plugin.formula<::floor>("arithmetic.float.ffloor");
    plugin.formula<maximum>("arithmetic.float.fmax");
    plugin.formula<minimum>("arithmetic.float.fmin");
    plugin.formula<::pow>("arithmetic.float.fpow");
    plugin.formula<::round>("arithmetic.float.fround");
    plugin.formula<::nearbyint>("arithmetic.float.froundeven");
    plugin.formula<::acos>("arithmetic.math.acos");
    plugin.formula<::asin>("arithmetic.math.asin");
    plugin.formula<::atan>("arithmetic.math.atan");
    plugin.formula<::atan2>("arithmetic.math.atan2");
    plugin.formula<::cos>("arithmetic.math.cos");
    plugin.formula<::exp>("arithmetic.math.exp");
    plugin.formula<::exp2>("arithmetic.math.exp2");
    plugin.formula<::fmod>("arithmetic.math.fmod");
    plugin.formula<::log>("arithmetic.math.log");
    plugin.formula<::log10>("arithmetic.math.log10");
    plugin.formula<::log2>("arithmetic.math.log2");
    plugin.formula<::pow>("arithmetic.math.pow");
    plugin.formula<::sin>("arithmetic.math.sin");
    plugin.formula<::tan>("arithmetic.math.tan");
}

}  // namespace

void add_math(Library& library) { plugins::add_built_in(library, set_up); }

}  // namespace hugrun::ops
