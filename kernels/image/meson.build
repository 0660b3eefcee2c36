library_sources += files(
  'noise/noise.cc',
  'noise/reference.cc',
  'normalize/formula.cc',
  'normalize/normalize.cc',
  'normalize/plan.cc',
  'normalize/reference.cc',
  'normalize/shuffle_table.cc',
  'normalize/sweep.cc',
  'resize/nearest.cc',
  'resize/reference.cc',
  'resize/resize.cc',
)
