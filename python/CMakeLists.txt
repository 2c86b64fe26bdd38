find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(h5slab_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(h5slab_python PRIVATE h5slab::h5slab Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(h5slab_python PRIVATE bindings)
h5slab_unify_by_folder(h5slab_python)
set(package ${CMAKE_CURRENT_BINARY_DIR}/h5slab)
set_target_properties(h5slab_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})

# nanobind's own sources are not ours to lint.
set_target_properties(nanobind-static PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static PRIVATE -w)

if(SKBUILD)
  # The package is the prefix of a whole installation. A wheel would turn links into copies.
  set_property(TARGET h5slab PROPERTY VERSION)
  set_property(TARGET h5slab PROPERTY SOVERSION)
  install(TARGETS h5slab_python LIBRARY DESTINATION .)
  install(PROGRAMS command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME h5slab)
else()
  # With this folder in PYTHONPATH, the package works as if it were installed.
  # It holds a link for each module, so that Python's bytecode stays out of the source tree.
  file(GLOB_RECURSE old_links ${package}/*.py ${package}/*.pyi)
  foreach(link IN LISTS old_links)
    if(NOT EXISTS ${link}) # Its module was moved or deleted.
      file(REMOVE ${link})
    endif()
  endforeach()
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/h5slab
    h5slab/*.py h5slab/*.pyi h5slab/*.typed)
  foreach(module IN LISTS modules)
    cmake_path(GET module PARENT_PATH folder)
    file(MAKE_DIRECTORY ${package}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/h5slab/${module} ${package}/${module} SYMBOLIC)
  endforeach()
  file(WRITE ${package}.dist-info/METADATA "Name: h5slab\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${package}.dist-info/entry_points.txt "[xarray.backends]\nh5slab = h5slab.xarray:Backend\n")
endif()
