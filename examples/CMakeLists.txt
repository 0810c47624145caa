# Each file is a program that needs no argument, and a test: it must exit with 0.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE lakedex::lakedex lakedex_warnings)
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES ENVIRONMENT AWS_EC2_METADATA_DISABLED=true)
endforeach()
