cmake_minimum_required(VERSION 4.4)
project(busiest C)

find_package(weft 0.1 REQUIRED)
add_executable(busiest busiest.c)
target_link_libraries(busiest PRIVATE weft::weft)
