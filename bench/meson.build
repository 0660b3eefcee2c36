bench_families = files('group_norm.cc', 'image.cc')

executable(
  'bench',
  files('floor.cc', 'main.cc', 'matrix.cc', 'measure.cc', 'plot.cc', 'report.cc') + bench_families,
  include_directories: include_directories('..'),
  dependencies: [fusenorm_dep, benchmark_dep],
  override_options: ['optimization=2'],
)

executable(
  'cache_hints',
  'cache_hints.cc',
  include_directories: include_directories('..'),
  dependencies: fusenorm_dep,
  override_options: ['optimization=2'],
)
