bench_families = files('group_norm.cc', 'image.cc')
if fusenorm_jpeg_dep.found()
  bench_families += files('jpeg.cc')
endif

executable(
  'bench',
  files('floor.cc', 'main.cc', 'matrix.cc', 'measure.cc', 'plot.cc', 'report.cc') + bench_families,
  include_directories: include_directories('..'),
  dependencies: [fusenorm_dep, fusenorm_jpeg_dep, libjpeg_dep, benchmark_dep],
  cpp_args: '-DFUSENORM_PHOTO="@0@"'.format(meson.project_source_root() / 'examples/cat.jpg'),
  override_options: ['optimization=2'],
)

executable(
  'cache_hints',
  'cache_hints.cc',
  include_directories: include_directories('..'),
  dependencies: fusenorm_dep,
  override_options: ['optimization=2'],
)
