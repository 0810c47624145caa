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

# Compiles a target's sources in a few large groups, which takes a fraction of the time. The groups are planned once
# for a build folder. A file that the plan does not name compiles alone.
function(lakedex_compile_in_groups target)
  set(plan "${PROJECT_BINARY_DIR}/${target}.groups")
  if(NOT EXISTS "${plan}")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    get_target_property(sources ${target} SOURCES)
    execute_process(COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/unity_groups.py" plan "${plan}" ${sources}
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${plan}")
  file(STRINGS "${plan}" lines ENCODING UTF-8)
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^([0-9]+) (.*)" line "${line}")
    set_source_files_properties("${CMAKE_MATCH_2}" PROPERTIES UNITY_GROUP "group_${CMAKE_MATCH_1}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
