cmake_minimum_required(VERSION 3.16)
project(app CXX)

# The package must raise this to C++17 by itself.
set(CMAKE_CXX_STANDARD 11)
find_package(fusenorm 999 QUIET)
if(fusenorm_FOUND)
  message(FATAL_ERROR "The package claims a version that it does not have")
endif()
find_package(fusenorm 0.1 REQUIRED)

add_executable(app ../app.cc)
target_link_libraries(app PRIVATE fusenorm::fusenorm)
