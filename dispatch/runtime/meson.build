library_sources += files(
  'checks.cc',
  'cpu.cc',
  'errors.cc',
  'float_mode.cc',
  is_windows ? 'platform_windows.cc' : 'platform_posix.cc',
  'scratch.cc',
  'targets.cc',
  'thread_block.cc',
  'thread_pool.cc',
)
