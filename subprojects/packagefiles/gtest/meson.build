project('gtest', 'cpp', version: '1.17.0', license: 'BSD-3-Clause')

headers = include_directories('googletest/include', is_system: true)
threads = dependency('threads')

archive = static_library(
  'gtest_main',
  'googletest/src/gtest-all.cc',
  'googletest/src/gtest_main.cc',
  include_directories: [headers, 'googletest'],
  dependencies: threads,
  override_options: ['cpp_std=c++17', 'warning_level=0', 'werror=false'],
)

gtest_main_dep = declare_dependency(
  include_directories: headers,
  link_with: archive,
  dependencies: threads,
)
