# Libraries come from the system where it has them, else from its package mirror, else from a pinned release.
include(FetchContent)

set(LAKEDEX_ARROW_MAJOR 27)

# The Python package must use the very Arrow that pyarrow loads; a C++ build may use any of the same major version.
if(NOT SKBUILD)
  find_package(Arrow ${LAKEDEX_ARROW_MAJOR} QUIET)
  find_package(Parquet ${LAKEDEX_ARROW_MAJOR} QUIET)
endif()
if(NOT Parquet_FOUND)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.__path__[0], end='')"
    OUTPUT_VARIABLE pyarrow_dir)
  foreach(package Arrow Parquet)
    string(TOLOWER ${package} name)
    set(library "${pyarrow_dir}/lib${name}.so.${LAKEDEX_ARROW_MAJOR}00")
    if(NOT EXISTS "${library}")
      message(FATAL_ERROR "Arrow ${LAKEDEX_ARROW_MAJOR} not found. Run `make build`, or "
                          "`pip install 'pyarrow==${LAKEDEX_ARROW_MAJOR}.0.*'` for ${Python_EXECUTABLE}.")
    endif()
    add_library(${package}::${name}_shared SHARED IMPORTED)
    set_target_properties(${package}::${name}_shared PROPERTIES
      IMPORTED_LOCATION "${library}" INTERFACE_INCLUDE_DIRECTORIES "${pyarrow_dir}/include")
  endforeach()
endif()

# An Arrow without its S3 library leaves lakedex only the credentials in options and in the environment.
get_target_property(arrow_library Arrow::arrow_shared LOCATION)
cmake_path(GET arrow_library PARENT_PATH arrow_folder)
find_file(ARROW_S3_LIBRARY libarrow_s3.so.${LAKEDEX_ARROW_MAJOR}00 PATHS "${arrow_folder}" NO_DEFAULT_PATH)

# Unpacks the headers of a Debian package into the build folder. That needs no root and no access to anything but the
# system's own mirror. Sets `result` to their folder, or leaves it unset.
function(lakedex_unpack_headers debian_package result)
  find_program(APT_GET apt-get)
  set(dir "${PROJECT_BINARY_DIR}/debian")
  set(apt "${APT_GET}" -qq -o "Dir::State::Lists=${dir}/lists" -o "Dir::Cache=${dir}/cache" -o Debug::NoLocking=1)
  if(APT_GET AND NOT EXISTS "${dir}/${debian_package}")
    if(NOT EXISTS "${dir}/lists")
      file(MAKE_DIRECTORY "${dir}/lists/partial" "${dir}/cache")
      execute_process(COMMAND ${apt} update ERROR_QUIET)
    endif()
    execute_process(COMMAND ${apt} download ${debian_package} WORKING_DIRECTORY "${dir}" ERROR_QUIET)
    file(GLOB archive "${dir}/${debian_package}_*.deb")
    if(archive)
      execute_process(COMMAND dpkg-deb --extract ${archive} "${dir}/${debian_package}")
    endif()
  endif()
  if(EXISTS "${dir}/${debian_package}/usr/include")
    set(${result} "${dir}/${debian_package}/usr/include" PARENT_SCOPE)
  endif()
endfunction()

# Provides `target`, of a library that can do with its headers alone; further arguments are the definitions for that.
function(lakedex_require package target debian_package repository tag)
  find_package(${package} QUIET GLOBAL)
  if(TARGET ${target})
    return()
  endif()
  lakedex_unpack_headers(${debian_package} headers)
  if(NOT headers)
    message(STATUS "${package} is not installed; fetching ${repository} ${tag}")
    FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} GIT_SHALLOW ON
      SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR headers)
    if(EXISTS "${headers}/include")
      string(APPEND headers /include)
    endif()
  endif()
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${headers}" INTERFACE_COMPILE_DEFINITIONS "${ARGN}")
endfunction()

lakedex_require(fmt fmt::fmt libfmt-dev fmtlib/fmt 9.1.0 FMT_HEADER_ONLY)
lakedex_require(nlohmann_json nlohmann_json::nlohmann_json nlohmann-json3-dev nlohmann/json v3.11.2)
lakedex_require(CLI11 CLI11::CLI11 libcli11-dev CLIUtils/CLI11 v2.1.2)

# Debian ships xxHash without a CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(XXHASH_INCLUDE_DIR)
  add_library(xxHash::xxhash INTERFACE IMPORTED)
  target_include_directories(xxHash::xxhash INTERFACE "${XXHASH_INCLUDE_DIR}")
else()
  lakedex_require(xxHash xxHash::xxhash libxxhash-dev Cyan4973/xxHash v0.8.1)
endif()

# libcurl is loaded when S3 is first used, so the build needs only its headers.
find_path(CURL_INCLUDE_DIR curl/curl.h)
if(NOT CURL_INCLUDE_DIR)
  lakedex_require(CurlHeaders curl::headers libcurl4-openssl-dev curl/curl curl-7_88_1)
  get_target_property(headers curl::headers INTERFACE_INCLUDE_DIRECTORIES)
  find_path(CURL_INCLUDE_DIR curl/curl.h PATHS "${headers}" "${headers}/${CMAKE_LIBRARY_ARCHITECTURE}" REQUIRED)
endif()

# libarchive is loaded when a zip file is first read, so the same holds for it.
find_path(ARCHIVE_INCLUDE_DIR archive_entry.h)
if(NOT ARCHIVE_INCLUDE_DIR)
  lakedex_require(ArchiveHeaders archive::headers libarchive-dev libarchive/libarchive v3.6.2)
  get_target_property(headers archive::headers INTERFACE_INCLUDE_DIRECTORIES)
  find_path(ARCHIVE_INCLUDE_DIR archive_entry.h PATHS "${headers}" "${headers}/libarchive" REQUIRED)
endif()

# libcrypto is loaded for the first digest, and likewise needs only headers.
# Its sources hold no finished headers to fetch.
find_path(CRYPTO_INCLUDE_DIR openssl/evp.h)
if(NOT CRYPTO_INCLUDE_DIR)
  lakedex_unpack_headers(libssl-dev crypto_headers)
  find_path(CRYPTO_INCLUDE_DIR openssl/evp.h PATHS ${crypto_headers})
endif()
if(NOT CRYPTO_INCLUDE_DIR)
  message(FATAL_ERROR "The headers of OpenSSL 3 are missing. Install them, as Debian's package libssl-dev.")
endif()
find_path(CRYPTO_CONFIG_INCLUDE_DIR openssl/opensslconf.h
  HINTS "${CRYPTO_INCLUDE_DIR}" "${CRYPTO_INCLUDE_DIR}/${CMAKE_LIBRARY_ARCHITECTURE}" REQUIRED)

# pugixml is linked statically, so that a wheel needs nothing more at run time.
find_library(PUGIXML_LIBRARY libpugixml.a)
if(NOT PUGIXML_LIBRARY)
  lakedex_unpack_headers(libpugixml-dev pugixml_headers)
  find_library(PUGIXML_LIBRARY libpugixml.a PATHS "${pugixml_headers}/../lib/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()
if(PUGIXML_LIBRARY)
  find_path(PUGIXML_INCLUDE_DIR pugixml.hpp HINTS ${pugixml_headers} REQUIRED)
  add_library(pugixml::static STATIC IMPORTED GLOBAL)
  set_target_properties(pugixml::static PROPERTIES
    IMPORTED_LOCATION "${PUGIXML_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${PUGIXML_INCLUDE_DIR}")
else()
  FetchContent_Declare(pugixml GIT_REPOSITORY https://github.com/zeux/pugixml GIT_TAG v1.13 GIT_SHALLOW ON
    SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(pugixml)
  add_library(pugixml::static INTERFACE IMPORTED GLOBAL)
  set_target_properties(pugixml::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${pugixml_SOURCE_DIR}/src" INTERFACE_COMPILE_DEFINITIONS PUGIXML_HEADER_ONLY)
endif()

# The same goes for libdeflate.
find_library(DEFLATE_LIBRARY libdeflate.a)
if(NOT DEFLATE_LIBRARY)
  lakedex_unpack_headers(libdeflate-dev deflate_headers)
  find_library(DEFLATE_LIBRARY libdeflate.a PATHS "${deflate_headers}/../lib/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()
if(NOT DEFLATE_LIBRARY)
  message(FATAL_ERROR "libdeflate.a is missing. Install it, as Debian's package libdeflate-dev.")
endif()
find_path(DEFLATE_INCLUDE_DIR libdeflate.h HINTS ${deflate_headers} REQUIRED)
add_library(libdeflate::static STATIC IMPORTED GLOBAL)
set_target_properties(libdeflate::static PROPERTIES
  IMPORTED_LOCATION "${DEFLATE_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${DEFLATE_INCLUDE_DIR}")

find_package(roaring QUIET GLOBAL)
if(NOT TARGET roaring::roaring)
  set(ENABLE_ROARING_TESTS OFF CACHE BOOL "")
  FetchContent_Declare(roaring GIT_REPOSITORY https://github.com/RoaringBitmap/CRoaring GIT_TAG v4.1.7 GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(roaring)
endif()

if(LAKEDEX_TESTS)
  FetchContent_Declare(GTest GIT_REPOSITORY https://github.com/google/googletest GIT_TAG release-1.12.1 GIT_SHALLOW ON
    SYSTEM FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(GTest)
endif()
