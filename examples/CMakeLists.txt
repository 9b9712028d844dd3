find_package(ZLIB REQUIRED)
find_path(KSEQ_INCLUDE_DIR htslib/kseq.h REQUIRED)

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE upland::upland)

add_executable(kmers kmers.c)
target_include_directories(kmers SYSTEM PRIVATE ${KSEQ_INCLUDE_DIR})
target_link_libraries(kmers PRIVATE upland::upland ZLIB::ZLIB)
