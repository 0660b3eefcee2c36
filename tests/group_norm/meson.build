test_sources += files(
  'backward_test.cc',
  'calls.cc',
  'errors_test.cc',
  'example.cc',
  'forward_test.cc',
  'repeat_test.cc',
  'size_test.cc',
  'standard.cc',
  'sweep_test.cc',
  'tiles_test.cc',
)
