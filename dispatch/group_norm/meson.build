library_sources += files(
  'cache_hints.cc',
  'checks.cc',
  'group_norm.cc',
  'passes.cc',
  'plan.cc',
  'run_backward.cc',
  'run_forward.cc',
  'run_reference.cc',
  'workspace.cc',
)
