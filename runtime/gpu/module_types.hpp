#pragma once

#include "runtime/modules/data_type.hpp"
#include "runtime/modules/module.hpp"

/// GPU modules implement the interface of `runtime/modules`, so this folder uses its names unqualified.
namespace hugrun::gpu {

using modules::c_name;
using modules::c_prototype;
using modules::count_words;
using modules::data_type;
using modules::DataType;
using modules::is_compatible;
using modules::is_identifier;
using modules::kGraceMilliseconds;
using modules::kMostLanes;
using modules::kMostWords;
using modules::kStillRunning;
using modules::Lane;
using modules::Lanes;
using modules::Lookup;
using modules::Module;
using modules::Packer;
using modules::round_up;
using modules::Session;

}  // namespace hugrun::gpu
