file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/extensions/*.json)
hugrun_embed(embedded_extensions SQUEEZE FILES ${definitions})

hugrun_library(extension ${embedded_extensions})
target_link_libraries(hugrun_extension PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:Boost::headers>)
