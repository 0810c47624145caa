# What `cmake --install` installs. It goes on using the shared libraries that it was built against.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH modules_from_command "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/lakedex")
# CMake would leave out an Arrow that lies inside the checkout, as that of .venv does.
set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  INSTALL_RPATH "$<TARGET_FILE_DIR:Arrow::arrow_shared>;$ORIGIN/${modules_from_command}")
if(TARGET lakedex_aws)
  install(TARGETS lakedex_aws DESTINATION "${CMAKE_INSTALL_LIBDIR}/lakedex")
endif()
get_property(built_libraries GLOBAL PROPERTY LAKEDEX_BUILT_LIBRARIES)
install(TARGETS lakedex lakedex_cli ${built_libraries})
install(DIRECTORY include/lakedex TYPE INCLUDE)

get_target_property(arrow_headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
if(PYARROW_FOLDER)
  set(arrow_headers "${PYARROW_FOLDER}/include")
endif()
get_target_property(parquet_library Parquet::parquet_shared LOCATION)
get_property(found_libraries GLOBAL PROPERTY LAKEDEX_FOUND_LIBRARIES)
set(needed_libraries ${built_libraries} "${parquet_library}" "${arrow_library}" ${found_libraries} ${CMAKE_DL_LIBS} pthread)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/lakedex")
configure_package_config_file(cmake/lakedexConfig.cmake.in package/lakedexConfig.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/lakedexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
