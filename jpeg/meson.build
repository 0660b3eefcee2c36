jpeg_includes = include_directories('include')

jpeg_library = static_library(
  'fusenorm-jpeg',
  files(
    'baseline.cc',
    'decompressor.cc',
    'draft.cc',
    'file.cc',
    'header.cc',
    'jpeg_pipeline.cc',
    'libjpeg_decoder.cc',
    'orientation.cc',
    'scans.cc',
  ),
  cpp_args: '-fno-lto',
  include_directories: [jpeg_includes, private_includes],
  dependencies: [fusenorm_dep, libjpeg_dep],
  override_options: library_options,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  build_by_default: not meson.is_subproject(),
  install: installs_libraries,
)

fusenorm_jpeg_dep = declare_dependency(
  link_with: jpeg_library,
  include_directories: jpeg_includes,
  dependencies: fusenorm_dep,
)
meson.override_dependency('fusenorm-jpeg', fusenorm_jpeg_dep)

if installs_libraries
  install_headers('include/fusenorm/jpeg.h', subdir: 'fusenorm')
endif
