# The extension needs only the C API. So this folder is also a project of its
# own, which builds the package around a libidx.so from another machine:
#
#   cmake -S python -B build -DIDX_LIBRARY=/path/to/libidx.so
if(NOT TARGET idx)
  cmake_minimum_required(VERSION 3.22)
  project(idx-python LANGUAGES CXX)
  set(IDX_LIBRARY "" CACHE FILEPATH "The libidx.so to build the package around")
  if(NOT EXISTS "${IDX_LIBRARY}")
    message(FATAL_ERROR "Set IDX_LIBRARY to the path of libidx.so.")
  endif()
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  add_library(idx SHARED IMPORTED)
  set_target_properties(idx PROPERTIES IMPORTED_LOCATION ${IDX_LIBRARY})
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later with its "
    "headers. On Debian or Ubuntu: apt install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: "
    "${Python_EXECUTABLE} -m pip install nanobind")
endif()

# Unlike the rest of idx, nanobind needs exceptions and RTTI.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_native NOMINSIZE STABLE_ABI NB_SUPPRESS_WARNINGS
  native/Binding.cpp
  native/Contexts.cpp
  native/Descriptions.cpp
  native/Dispatcher.cpp
  native/Errors.cpp
  native/Exit.cpp
  native/Framework.cpp
  native/Key.cpp
  native/Module.cpp
  native/Program.cpp
  native/Staging.cpp
  native/Torch/Fork.cpp
  native/Torch/LibTorch.cpp
  native/Xla/Attributes.cpp
  native/Xla/Handlers.cpp
  )
target_compile_options(_native PRIVATE -Wall -Wextra)
target_include_directories(_native PRIVATE native ../include)
target_link_libraries(_native PRIVATE idx ${CMAKE_DL_LIBS})

# The package in the build tree: the extension, and a link to the sources.
set(package ${CMAKE_BINARY_DIR}/python/idx)
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/idx idx/*)
list(REMOVE_ITEM sources __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/idx/${source} ${package}/${source}
    SYMBOLIC)
endforeach()

install(TARGETS _native DESTINATION idx COMPONENT python EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:idx> DESTINATION idx COMPONENT python
  EXCLUDE_FROM_ALL)
if(TARGET idx-xpu-sim)
  add_dependencies(_native idx-xpu-sim)
  install(FILES $<TARGET_FILE:idx-xpu-sim> DESTINATION idx COMPONENT python
    EXCLUDE_FROM_ALL)
endif()
