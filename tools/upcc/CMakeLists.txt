set(prelude ${CMAKE_CURRENT_BINARY_DIR})
foreach(part base checked loops atomics)
  add_custom_command(OUTPUT ${prelude}/${part}.i
    COMMAND ${CMAKE_C_COMPILER} -E -P -MD -MF ${part}.d -MT ${prelude}/${part}.i -x c
      ${PROJECT_SOURCE_DIR}/src/upc/prelude/${part}.h -o ${part}.i
    DEPFILE ${prelude}/${part}.d
    VERBATIM)
  list(APPEND prelude_parts ${prelude}/${part}.i)
endforeach()

add_library(upcc_translator STATIC
  source/arena.c
  source/diagnose.c
  source/lex.c
  source/names.c
  syntax/compatible.c
  syntax/constant.c
  syntax/describe.c
  syntax/node.c
  syntax/symbol.c
  syntax/type.c
  syntax/typing.c
  parse/attribute.c
  parse/declaration.c
  parse/declarator.c
  parse/expression.c
  parse/extent.c
  parse/initialiser.c
  parse/library.c
  parse/parser.c
  parse/primary.c
  parse/qualifier.c
  parse/record.c
  parse/specifier.c
  parse/statement.c
  parse/unit.c
  check/check.c
  check/conversion.c
  check/declarator.c
  check/expression.c
  lower/access.c
  lower/atomic.c
  lower/declaration.c
  lower/emit.c
  lower/expression.c
  lower/lower.c
  lower/pointer.c
  lower/prelude.c
  lower/say.c
  lower/statement.c
  lower/statics.c
  lower/type.c
  optimise/affine.c
  optimise/alias.c
  optimise/bulk.c
  optimise/counted.c
  optimise/foresee.c
  optimise/invariant.c
  optimise/loop.c
  optimise/ownership.c
  optimise/report.c
  optimise/spread.c
  optimise/stream.c
  optimise/survey.c
  optimise/sweep.c
  optimise/term.c
  translate.c)
set_source_files_properties(lower/prelude.c PROPERTIES OBJECT_DEPENDS "${prelude_parts}")
target_include_directories(upcc_translator PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(upcc_translator PUBLIC _GNU_SOURCE UPCC_PRELUDE="${prelude}")
target_link_libraries(upcc_translator PUBLIC Threads::Threads)

add_executable(upcc driver/backend.c driver/file.c driver/main.c driver/options.c driver/words.c)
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
