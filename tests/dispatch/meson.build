test_sources += files(
  'choice_test.cc',
  'lifetime_test.cc',
  'portable_math_test.cc',
  'status_test.cc',
  'targets_test.cc',
  'thread_block_test.cc',
  'thread_pool_test.cc',
)

if not is_linux
  subdir_done()
endif

test_sources += files('fork_and_signal_test.cc')

test(
  'process',
  executable(
    'process_tests',
    'process_test.cc',
    link_args: [
      '-Wl,--wrap=pthread_create,--wrap=sched_getcpu',
      '-Wl,--wrap=sched_getaffinity,--wrap=sched_setaffinity',
    ],
    kwargs: test_settings,
  ),
  protocol: 'gtest',
  timeout: 600,
)
