# Libraries come from the system where it has them, else from a pinned release.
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

macro(lakedex_require package repository tag)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

lakedex_require(fmt fmtlib/fmt 9.1.0)
lakedex_require(nlohmann_json nlohmann/json v3.11.2)
lakedex_require(CLI11 CLIUtils/CLI11 v2.1.2)
if(LAKEDEX_TESTS)
  lakedex_require(GTest google/googletest release-1.12.1)
endif()

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  lakedex_require(xxhash Cyan4973/xxHash v0.8.1)
  set(XXHASH_INCLUDE_DIR "${xxhash_SOURCE_DIR}")
endif()
