file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(lakedex_cli ${sources})
set_target_properties(lakedex_cli PROPERTIES OUTPUT_NAME lakedex)
target_include_directories(lakedex_cli PRIVATE .)
target_link_libraries(lakedex_cli PRIVATE
  lakedex lakedex_warnings Parquet::parquet_shared deps::cli11 deps::fmt deps::json)
target_precompile_headers(lakedex_cli PRIVATE <CLI/CLI.hpp> <fmt/format.h> <nlohmann/json.hpp>)
lakedex_compile_in_groups(lakedex_cli)
