# Headers that most files need and that never change, for precompiling. None of ours belongs here.
set(LAKEDEX_COMMON_HEADERS
  <arrow/array.h> <arrow/buffer.h> <arrow/chunked_array.h> <arrow/io/interfaces.h> <arrow/record_batch.h>
  <arrow/result.h> <arrow/table.h> <arrow/type.h> <fmt/format.h> <nlohmann/json.hpp>
  <algorithm> <chrono> <functional> <future> <map> <mutex> <numeric> <ranges> <set> <span>)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # These settings let checkouts share hits, precompiled header and all.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "${CCACHE}")
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

find_program(MOLD mold)
if(MOLD AND LAKEDEX_TESTS)
  add_link_options(-fuse-ld=mold)
endif()
