#include "runtime/states/near_clifford/factor.hpp"

#include <algorithm>

#include "runtime/lanes/kernels.hpp"

namespace hugrun::quantum::near_clifford {

void Factor::make_blocks(const lanes::Lanes& lanes) {
    stray_ids = lanes.new_words();
    strays = lanes.new_bits();
    std::fill_n(strays.data(), lanes.words(), 0);
}

void Factor::assign(const lanes::Mask& mask, VectorId id, const lanes::Lanes& lanes) {
    if (mask.empty() || (id == common && !strays)) return;
    if (!strays) make_blocks(lanes);
    lanes::kernels::set(mask, id != common, strays.data());
    if (id != common) mask.for_each_lane([id, out = ids()](lanes::Lane lane) { out[lane] = id; });
}

}  // namespace hugrun::quantum::near_clifford
