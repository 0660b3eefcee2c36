test_sources += files(
  'choice_test.cc',
  'status_test.cc',
  'targets_test.cc',
  'thread_pool_test.cc',
)
