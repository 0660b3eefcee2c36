stb = static_library(
  'stb',
  'stb.cc',
  dependencies: stb_dep,
  override_options: ['optimization=1', 'warning_level=0', 'werror=false'],
)

executable(
  'demo',
  'demo.cc',
  cpp_args: '-DDEFAULT_PHOTO="@0@"'.format(meson.current_source_dir() / 'cat.jpg'),
  link_with: stb,
  dependencies: [fusenorm_dep, stb_dep.partial_dependency(includes: true, compile_args: true)],
)
