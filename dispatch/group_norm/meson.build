library_sources += files(
  'backward_slab.cc',
  'checks.cc',
  'group_norm.cc',
  'normalization.cc',
  'passes.cc',
  'plan.cc',
  'run_backward.cc',
  'run_forward.cc',
  'run_reference.cc',
  'workspace.cc',
)
