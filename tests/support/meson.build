# A library, so that it is compiled once for all the test programs.
test_support = static_library(
  'test_support',
  files(
    'float_modes.cc',
    'guarded_buffer.cc',
    'nearest_float.cc',
    is_windows ? 'pages_windows.cc' : 'pages_posix.cc',
    'target_test.cc',
    'watched_pages.cc',
  ),
  kwargs: test_settings,
)
test_settings += {'link_with': [test_support]}

# For a program that uses allocations.h. It needs Linux's linker and its names for the allocators.
allocation_sources = files('allocations.cc')
allocation_link_args = []
foreach symbol : [
  'malloc',
  'calloc',
  'realloc',
  'aligned_alloc',
  'posix_memalign',
  '_Znwm',
  '_Znam',
  '_ZnwmSt11align_val_t',
  '_ZnwmRKSt9nothrow_t',
]
  allocation_link_args += '-Wl,--wrap=' + symbol
endforeach
