# Provides Arrow::arrow_shared and Parquet::parquet_shared. They come from the system if it has this major version,
# and else from the pyarrow package, whose libraries need no Python. A wheel always takes pyarrow's, which are portable.
set(LAKEDEX_ARROW_MAJOR 27)

# The package is not published for every Python that lakedex supports, but that of any Python has the same libraries.
function(lakedex_fetch_pyarrow folder)
  if(NOT EXISTS "${folder}/pyarrow")
    message(STATUS "Fetching Arrow ${LAKEDEX_ARROW_MAJOR} with pip")
    execute_process(COMMAND "${Python_EXECUTABLE}" -m pip install --quiet --no-deps --no-compile --only-binary :all:
      --python-version 3.11 --target "${folder}" "pyarrow==${LAKEDEX_ARROW_MAJOR}.0.0" COMMAND_ERROR_IS_FATAL ANY)
  endif()
endfunction()

if(NOT SKBUILD)
  find_package(Arrow ${LAKEDEX_ARROW_MAJOR} QUIET)
  find_package(Parquet ${LAKEDEX_ARROW_MAJOR} QUIET)
endif()
if(NOT Parquet_FOUND)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.__path__[0], end='')"
    OUTPUT_VARIABLE PYARROW_FOLDER ERROR_QUIET)
  if(NOT EXISTS "${PYARROW_FOLDER}/libparquet.so.${LAKEDEX_ARROW_MAJOR}00")
    lakedex_fetch_pyarrow("${PROJECT_BINARY_DIR}/pyarrow")
    set(PYARROW_FOLDER "${PROJECT_BINARY_DIR}/pyarrow/pyarrow")
  endif()
  # pip gives each build a pyarrow in a new folder. With the headers in the build folder, ccache still has its hits.
  file(COPY "${PYARROW_FOLDER}/include/" DESTINATION "${PROJECT_BINARY_DIR}/arrow")
  foreach(package Arrow Parquet)
    string(TOLOWER ${package} name)
    add_library(${package}::${name}_shared SHARED IMPORTED GLOBAL)
    set_target_properties(${package}::${name}_shared PROPERTIES
      IMPORTED_LOCATION "${PYARROW_FOLDER}/lib${name}.so.${LAKEDEX_ARROW_MAJOR}00"
      INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/arrow")
  endforeach()
endif()

# An Arrow without its S3 library leaves lakedex only the credentials in options and in the environment.
get_target_property(arrow_library Arrow::arrow_shared LOCATION)
cmake_path(GET arrow_library PARENT_PATH arrow_folder)
find_file(ARROW_S3_LIBRARY libarrow_s3.so.${LAKEDEX_ARROW_MAJOR}00 PATHS "${arrow_folder}" NO_DEFAULT_PATH NO_CACHE)
