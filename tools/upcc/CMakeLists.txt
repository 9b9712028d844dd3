set(prelude ${CMAKE_CURRENT_BINARY_DIR})
foreach(part base checked loops atomics updates instrumented)
  # The parts that follow the base have the core's macros, but not its text again.
  set(macros "")
  if(part MATCHES "loops|atomics|updates")
    set(macros -imacros ${PROJECT_SOURCE_DIR}/src/upc/prelude/core.h)
  endif()
  add_custom_command(OUTPUT ${prelude}/${part}.i
    COMMAND ${CMAKE_C_COMPILER} -E -P -MD -MF ${part}.d -MT ${prelude}/${part}.i ${macros}
      -I${PROJECT_SOURCE_DIR}/include -x c ${PROJECT_SOURCE_DIR}/src/upc/prelude/${part}.h -o ${part}.i
    DEPFILE ${prelude}/${part}.d
    VERBATIM)
  list(APPEND prelude_parts ${prelude}/${part}.i)
endforeach()

file(GLOB passes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  source/*.c syntax/*.c parse/*.c check/*.c lower/*.c optimise/*.c optimise/*/*.c)
add_library(upcc_translator STATIC ${passes} translate.c)
set_source_files_properties(lower/prelude.c PROPERTIES OBJECT_DEPENDS "${prelude_parts}")
target_include_directories(upcc_translator PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(upcc_translator PUBLIC _GNU_SOURCE UPCC_PRELUDE="${prelude}")
target_link_libraries(upcc_translator PUBLIC Threads::Threads)

file(GLOB driver CONFIGURE_DEPENDS driver/*.c legacy/*.c)
add_executable(upcc ${driver})
target_link_libraries(upcc PRIVATE upcc_translator)
add_dependencies(upcc upland upland_static)
target_compile_definitions(upcc PRIVATE UPLAND_VERSION_STRING="${PROJECT_VERSION}")

# upcc finds the headers and the libraries by relative paths. Links give the build tree the same ones.
function(lead_upcc_to macro installed built)
  cmake_path(RELATIVE_PATH installed BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE relative)
  target_compile_definitions(upcc PRIVATE ${macro}="${relative}")
  cmake_path(ABSOLUTE_PATH relative BASE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} NORMALIZE OUTPUT_VARIABLE link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${built} ${link} SYMBOLIC RESULT ignored)
endfunction()
lead_upcc_to(UPCC_TO_INCLUDE ${CMAKE_INSTALL_FULL_INCLUDEDIR} ${PROJECT_SOURCE_DIR}/include)
lead_upcc_to(UPCC_TO_LIBRARY ${CMAKE_INSTALL_FULL_LIBDIR} ${PROJECT_BINARY_DIR}/src)
