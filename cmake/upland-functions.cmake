# upland_enable_upc(TARGET)
# Has upcc compile the target's .upc and .c sources, and links it with Upland. Call it once the
# sources are added. upcc is a launcher in front of the project's C compiler, so the target stays an
# ordinary one: CMake gives it its flags, and tracks its headers.
function(upland_enable_upc target)
  if(CMAKE_VERSION VERSION_LESS 3.25)
    message(FATAL_ERROR "upland_enable_upc needs CMake 3.25; this is ${CMAKE_VERSION}")
  elseif(NOT TARGET upland::upcc)
    message(FATAL_ERROR "upland_enable_upc needs upcc, which this Upland lacks; install the "
                        "package upland, or build with UPLAND_UPCC on")
  elseif(ARGN)
    message(FATAL_ERROR "upland_enable_upc takes one target; give '${ARGN}' to target_sources or "
                        "target_compile_options")
  endif()

  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.[uU][pP][cC]$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE C)
  endforeach()

  set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/through-upcc.sh" "$<TARGET_FILE:upland::upcc>"
    "$<IF:$<CONFIG:Debug>,-O0,-O2>")
  add_dependencies(${target} upland::upcc)
  # As properties, these suit either signature of the project's own target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES upland::upland m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES upland::upland m)
endfunction()
