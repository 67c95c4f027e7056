file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/extensions/*.json)
hugrun_embed(embedded_extensions SQUEEZE FILES ${definitions})

hugrun_library(extension ${embedded_extensions})
target_link_libraries(hugrun_extension PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:Boost::headers>)
# The parser otherwise makes a call for each character, which is a tenth of the start of a run with large constants.
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=early-inlining-insns=100>)
