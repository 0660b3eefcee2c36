cmake_minimum_required(VERSION 3.16)
project(app CXX)

find_package(fusenorm-jpeg 0.1 REQUIRED)

add_executable(app ../jpeg_app.cc)
target_link_libraries(app PRIVATE fusenorm::jpeg)
