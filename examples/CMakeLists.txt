find_package(ZLIB REQUIRED)
find_path(KSEQ_INCLUDE_DIR htslib/kseq.h REQUIRED)

foreach(example hello cache kmers align)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE upland::upland)
endforeach()

foreach(example kmers align)
  target_include_directories(${example} SYSTEM PRIVATE ${KSEQ_INCLUDE_DIR})
  target_link_libraries(${example} PRIVATE ZLIB::ZLIB)
endforeach()
