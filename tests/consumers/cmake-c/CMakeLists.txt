cmake_minimum_required(VERSION 3.16)
project(app C)

find_package(fusenorm-c 0.2 REQUIRED)

add_executable(app ../c_app.c)
target_compile_definitions(app PRIVATE "VERSION=\"${fusenorm-c_VERSION}\"")
target_link_libraries(app PRIVATE fusenorm::c)
