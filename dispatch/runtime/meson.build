library_sources += files(
  'checks.cc',
  'cpu.cc',
  'errors.cc',
  'float_mode.cc',
  'platform_posix.cc',
  'scratch.cc',
  'targets.cc',
  'thread_pool.cc',
)
