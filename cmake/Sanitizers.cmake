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
