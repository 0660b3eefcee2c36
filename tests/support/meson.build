test_support_sources = files(
  'float_modes.cc',
  'guarded_buffer.cc',
  'nearest_float.cc',
  'target_test.cc',
)
test_sources += test_support_sources
