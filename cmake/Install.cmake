if(NOT SKBUILD)
  set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lakedex_cli)
  return()
endif()

# In a wheel, the command and the module find Arrow in the pyarrow package, wherever pip has put it.
execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/pyarrow_paths.py"
  OUTPUT_VARIABLE command_rpath OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH "${command_rpath}")
list(FILTER command_rpath EXCLUDE REGEX "ORIGIN")
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/../pyarrow;${command_rpath}")
install(TARGETS lakedex_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(TARGETS _native DESTINATION lakedex)
