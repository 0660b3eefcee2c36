library_sources += files(
  'checks.cc',
  'cpu.cc',
  'errors.cc',
  'platform.cc',
  'scratch.cc',
  'targets.cc',
  'thread_pool.cc',
)

subdir('group_norm')
subdir('image')
