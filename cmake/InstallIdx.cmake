# Installs the headers, and what find_package(Idx) reads.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.inc PATTERN *.td
  PATTERN *.cpp.inc EXCLUDE PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE TYPE DOC)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/idx)
install(EXPORT IdxStandaloneTargets NAMESPACE Idx:: DESTINATION ${package})
install(EXPORT IdxTargets NAMESPACE Idx:: DESTINATION ${package})
configure_package_config_file(cmake/IdxConfig.cmake.in IdxConfig.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
# A program that was written against one release works with all later ones.
write_basic_package_version_file(IdxConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/IdxConfig.cmake
  ${PROJECT_BINARY_DIR}/IdxConfigVersion.cmake
  cmake/IdxAddObject.cmake
  DESTINATION ${package})
