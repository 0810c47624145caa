# Each library comes from the system where it is installed, and else from a pinned release.
include(FetchContent)
include(cmake/Arrow.cmake)

# Provides the target deps::<name>.
#   HEADER, LIBRARY   What to look for. A library that is all headers, or is loaded at run time, names no LIBRARY.
#   REPOSITORY, TAG   The release on GitHub.
#   HEADERS           The folder of the release that has HEADER.
#   SOURCES           Patterns for the files of the release that make LIBRARY.
function(lakedex_require name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY;REPOSITORY;TAG;HEADERS" SOURCES)
  find_path(${name}_headers ${arg_HEADER} PATH_SUFFIXES ${name})
  if(arg_LIBRARY)
    find_library(${name}_library NAMES lib${arg_LIBRARY}.a ${arg_LIBRARY})
  endif()
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
  if(${name}_headers AND (${name}_library OR NOT arg_LIBRARY) AND NOT LAKEDEX_FETCH)
    target_include_directories(deps::${name} INTERFACE "${${name}_headers}")
    if(arg_LIBRARY)
      target_link_libraries(deps::${name} INTERFACE "${${name}_library}")
      set_property(GLOBAL APPEND PROPERTY LAKEDEX_FOUND_LIBRARIES "${${name}_library}")
    endif()
    return()
  endif()

  message(STATUS "Fetching ${arg_REPOSITORY} ${arg_TAG}. If that fails, install the libraries that docs/development.md lists.")
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${arg_REPOSITORY} GIT_TAG ${arg_TAG} GIT_SHALLOW ON
    GIT_SUBMODULES "" SOURCE_SUBDIR no-build-of-its-own)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR release)
  target_include_directories(deps::${name} INTERFACE "${release}/${arg_HEADERS}")
  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND "${release}/")
    file(GLOB sources ${arg_SOURCES})
    add_library(lakedex_${name} STATIC ${sources})
    target_include_directories(lakedex_${name} PRIVATE "${release}/${arg_HEADERS}")
    target_link_libraries(deps::${name} INTERFACE lakedex_${name})
    set_property(GLOBAL APPEND PROPERTY LAKEDEX_BUILT_LIBRARIES lakedex_${name})
  endif()
endfunction()

lakedex_require(cli11 HEADER CLI/CLI.hpp REPOSITORY CLIUtils/CLI11 TAG v2.1.2 HEADERS include)
lakedex_require(json HEADER nlohmann/json.hpp REPOSITORY nlohmann/json TAG v3.11.2 HEADERS include)
lakedex_require(protozero HEADER protozero/pbf_reader.hpp REPOSITORY mapbox/protozero TAG v1.7.1 HEADERS include)
lakedex_require(utf8cpp HEADER utf8/checked.h REPOSITORY nemtrif/utfcpp TAG v3.2.3 HEADERS source)
lakedex_require(xxhash HEADER xxhash.h REPOSITORY Cyan4973/xxHash TAG v0.8.1 HEADERS .)

lakedex_require(fmt HEADER fmt/format.h LIBRARY fmt
  REPOSITORY fmtlib/fmt TAG 9.1.0 HEADERS include SOURCES src/format.cc)
lakedex_require(deflate HEADER libdeflate.h LIBRARY deflate
  REPOSITORY ebiggers/libdeflate TAG v1.25 HEADERS . SOURCES lib/*.c lib/*/*.c)
lakedex_require(pugixml HEADER pugixml.hpp LIBRARY pugixml
  REPOSITORY zeux/pugixml TAG v1.13 HEADERS src SOURCES src/pugixml.cpp)
lakedex_require(roaring HEADER roaring/roaring.h LIBRARY roaring
  REPOSITORY RoaringBitmap/CRoaring TAG v4.7.2 HEADERS include SOURCES src/*.c src/*/*.c)

# These three are loaded when they are first needed, so the build takes only their headers.
lakedex_require(archive HEADER archive_entry.h REPOSITORY libarchive/libarchive TAG v3.6.2 HEADERS libarchive)
lakedex_require(curl HEADER curl/curl.h REPOSITORY curl/curl TAG curl-7_88_1 HEADERS include)
# OpenSSL's releases hold no finished headers to fetch.
find_path(openssl_headers openssl/evp.h)
if(NOT openssl_headers)
  message(FATAL_ERROR "The headers of OpenSSL 3 are missing. Install them, as Debian's package libssl-dev.")
endif()

if(LAKEDEX_TESTS)
  FetchContent_Declare(GTest GIT_REPOSITORY https://github.com/google/googletest GIT_TAG release-1.12.1 GIT_SHALLOW ON
    SYSTEM FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(GTest)
endif()
