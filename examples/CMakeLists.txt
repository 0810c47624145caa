# Each file is a program that needs no argument, and a test: it must exit with 0.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE lakedex::lakedex lakedex_warnings)
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES ENVIRONMENT AWS_EC2_METADATA_DISABLED=true)
endforeach()

# It takes the headers and Arrow, and nothing else of lakedex.
add_library(initials MODULE plugin/initials.cc)
target_include_directories(initials PRIVATE ../include)
target_link_libraries(initials PRIVATE Arrow::arrow_shared lakedex_warnings)
