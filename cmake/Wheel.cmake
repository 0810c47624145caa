# What goes into a wheel. It carries every shared library that a bare Linux lacks, in lakedex/lib.
set(library_folder lakedex/lib)

foreach(name arrow parquet arrow_compute arrow_s3 arrow_gcs arrow_azure)
  install(FILES "${PYARROW_FOLDER}/lib${name}.so.${LAKEDEX_ARROW_MAJOR}00" DESTINATION ${library_folder})
endforeach()
file(GLOB notices "${PYARROW_FOLDER}-*.dist-info/licenses/*")
install(FILES ${notices} DESTINATION "${SKBUILD_METADATA_DIR}/licenses/arrow")
install(FILES NOTICE.md DESTINATION "${SKBUILD_METADATA_DIR}/licenses")

get_property(libraries GLOBAL PROPERTY LAKEDEX_FOUND_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "\\.a$")
foreach(library ${libraries})
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
  file(REAL_PATH "${library}" file)
  install(FILES "${file}" DESTINATION ${library_folder} RENAME "${CMAKE_MATCH_1}")
endforeach()

execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/package_paths.py"
  OUTPUT_VARIABLE command_rpath OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_target_properties(lakedex_cli PROPERTIES INSTALL_RPATH "${command_rpath}")
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(lakedex_aws PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS lakedex_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(TARGETS _native DESTINATION lakedex)
install(TARGETS lakedex_aws DESTINATION ${library_folder})
