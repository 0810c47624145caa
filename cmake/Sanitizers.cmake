# A build with LAKEDEX_SANITIZE needs clang. The `address` one also has UBSan, and what libFuzzer needs, so that one
# compilation serves the tests and the fuzzer.
if(LAKEDEX_SANITIZE STREQUAL "address")
  # Arrow's libraries hide the type information that the vptr and function checks compare.
  set(flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -fno-sanitize-recover=all)
elseif(LAKEDEX_SANITIZE STREQUAL "thread")
  set(flags -fsanitize=thread)
else()
  message(FATAL_ERROR "LAKEDEX_SANITIZE must be address or thread")
endif()
add_compile_options(${flags} -gline-tables-only -w)  # The ordinary build is the one that warns.
add_link_options(${flags})

# Compiles a target's sources in a few large groups, which takes a fraction of the time.
function(lakedex_compile_in_groups target)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  get_target_property(sources ${target} SOURCES)
  execute_process(COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/unity_groups.py" ${sources}
    OUTPUT_VARIABLE groups OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  foreach(source group IN ZIP_LISTS sources groups)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "group_${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
