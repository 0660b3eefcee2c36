# Tests are compiled at -O1, which takes half the time of -O3 and runs about as fast.
test_settings = {
  'cpp_args': [get_option('optimization') == '0' ? '-O0' : '-O1', strict_float_args],
  'include_directories': private_includes,
  'dependencies': [fusenorm_dep, gtest_dep, threads_dep],
  'override_options': ['cpp_std=c++17', 'unity=off'],
}

# Tests that fork, or replace the C library's functions, are left out on other systems.
is_linux = host_machine.system() == 'linux'

test_sources = []
highway_test_sources = []
subdir('support')
subdir('dispatch')
subdir('group_norm')
subdir('c')
subdir('image')
subdir('jpeg')

# Apart, so that the other tests' objects are the same whichever Highway is in use.
highway_tests = static_library(
  'highway_tests',
  highway_test_sources,
  kwargs: test_settings + {'dependencies': test_settings['dependencies'] + highway_dep},
)

test(
  'unit',
  executable('fusenorm_tests', test_sources, link_whole: highway_tests, kwargs: test_settings),
  protocol: 'gtest',
  timeout: 1800,
)

subdir('consumers')
subdir('docs')
