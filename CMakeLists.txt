cmake_minimum_required(VERSION 3.25)
project(lakedex VERSION 0.2.0 LANGUAGES C CXX)

option(LAKEDEX_TESTS "Build the C++ tests and the examples, and treat warnings as errors" OFF)
option(LAKEDEX_PYTHON "Build the native module of the Python package" OFF)
option(LAKEDEX_FETCH "Fetch the pinned releases of the libraries, even where the system has them" OFF)
set(LAKEDEX_SANITIZE "" CACHE STRING "address or thread, for a build with sanitizers")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -D_GLIBCXX_ASSERTIONS")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -fvect-cost-model=dynamic -DNDEBUG")
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

include(cmake/Dependencies.cmake)
include(cmake/FastBuilds.cmake)
if(LAKEDEX_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()

add_library(lakedex_warnings INTERFACE)
# GCC 12 reports overlaps and overflows inside std::string and std::vector that are not there.
target_compile_options(lakedex_warnings INTERFACE -Wall -Wextra -Wno-missing-field-initializers -Wno-array-bounds
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-stringop-overflow -Wno-maybe-uninitialized>
  $<$<BOOL:${LAKEDEX_TESTS}>:-Werror>)

# What code under src/ needs. The command and the Python module do not get it, so they can use the public API alone.
add_library(lakedex_internals INTERFACE)
target_include_directories(lakedex_internals INTERFACE src)
target_compile_definitions(lakedex_internals INTERFACE XXH_INLINE_ALL LAKEDEX_VERSION="${PROJECT_VERSION}")
target_link_libraries(lakedex_internals INTERFACE
  lakedex_warnings Parquet::parquet_shared deps::fmt deps::json deps::xxhash ${CMAKE_DL_LIBS})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "/src/storage/s3/aws_module/")
add_library(lakedex STATIC ${library_sources})
add_library(lakedex::lakedex ALIAS lakedex)
target_include_directories(lakedex PUBLIC include)
target_link_libraries(lakedex PUBLIC Arrow::arrow_shared
  PRIVATE lakedex_internals deps::archive deps::curl deps::deflate deps::protozero deps::pugixml deps::roaring deps::utf8cpp)
target_include_directories(lakedex SYSTEM PRIVATE "${openssl_headers}")
target_precompile_headers(lakedex PRIVATE ${LAKEDEX_COMMON_HEADERS})
lakedex_compile_in_groups(lakedex)

# The module that asks the AWS SDK for credentials. Programs load it late, and find it by their run path.
if(ARROW_S3_LIBRARY)
  add_library(lakedex_aws MODULE src/storage/s3/aws_module/credentials.cc)
  set_target_properties(lakedex_aws PROPERTIES LIBRARY_OUTPUT_DIRECTORY modules)
  target_include_directories(lakedex_aws PRIVATE src)
  target_link_libraries(lakedex_aws PRIVATE lakedex_warnings Arrow::arrow_shared "${ARROW_S3_LIBRARY}")
  target_link_directories(lakedex INTERFACE "${PROJECT_BINARY_DIR}/modules")
  add_dependencies(lakedex lakedex_aws)
endif()

add_subdirectory(cli)
if(LAKEDEX_PYTHON)
  add_subdirectory(python)
endif()
if(LAKEDEX_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
