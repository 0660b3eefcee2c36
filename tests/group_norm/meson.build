test_sources += files(
  'backward_test.cc',
  'calls.cc',
  'errors_test.cc',
  'example.cc',
  'forward_test.cc',
  'repeat_test.cc',
  'rounding_test.cc',
  'shares_test.cc',
  'size_test.cc',
  'standard.cc',
  'sweep_test.cc',
  'tiles_test.cc',
  'unusual_groups_test.cc',
)

if not is_linux
  subdir_done()
endif

test(
  'group_norm_allocation',
  executable(
    'group_norm_allocation_tests',
    allocation_sources + files('allocation_test.cc', 'example.cc'),
    link_args: allocation_link_args,
    kwargs: test_settings,
  ),
  protocol: 'gtest',
  timeout: 600,
)
