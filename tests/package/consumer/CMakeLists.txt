# A user's project, which install.c builds against the installed package.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(upland ${WANTED_VERSION} EXACT REQUIRED)

add_executable(with_shared hello.c)
target_link_libraries(with_shared PRIVATE upland::upland)

add_executable(with_static hello.c)
target_link_libraries(with_static PRIVATE upland::upland_static)
