if(NOT SKBUILD)
  include(GNUInstallDirs)
  set(module_folder "${CMAKE_INSTALL_LIBDIR}/lakedex")
  file(RELATIVE_PATH modules_from_command "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/lakedex")
  # CMake would leave out an Arrow that lies inside the checkout, as that of .venv does.
  set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
    INSTALL_RPATH "$<TARGET_FILE_DIR:Arrow::arrow_shared>;$ORIGIN/${modules_from_command}")
  if(TARGET lakedex_aws)
    install(TARGETS lakedex_aws DESTINATION "${module_folder}")
  endif()
  include(CMakePackageConfigHelpers)
  install(TARGETS lakedex lakedex_cli)
  install(DIRECTORY include/lakedex TYPE INCLUDE)

  get_target_property(arrow_headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
  set(needed_libraries ${CMAKE_DL_LIBS} pthread)
  foreach(target Parquet::parquet_shared Arrow::arrow_shared fmt::fmt pugixml::static libdeflate::static roaring::roaring)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      get_target_property(library ${target} LOCATION)
      list(APPEND needed_libraries "${library}")
    endif()
  endforeach()
  set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/lakedex")
  configure_package_config_file(cmake/lakedexConfig.cmake.in package/lakedexConfig.cmake
    INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
  write_basic_package_version_file(package/lakedexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
  return()
endif()

# In a wheel, the command and the module find Arrow in the pyarrow package, and the AWS module in ours, wherever pip
# has put them.
execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/pyarrow_paths.py"
  OUTPUT_VARIABLE command_rpath OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH "${command_rpath}")
list(FILTER command_rpath EXCLUDE REGEX "ORIGIN")
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../pyarrow;${command_rpath}")
install(TARGETS lakedex_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(TARGETS _native lakedex_aws DESTINATION lakedex)
