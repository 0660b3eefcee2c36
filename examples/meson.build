stb = static_library(
  'stb',
  'stb.cc',
  dependencies: stb_dep,
  override_options: ['optimization=1', 'warning_level=0', 'werror=false'],
)

executable(
  'demo',
  'demo.cc',
  cpp_args: [
    '-DDEFAULT_PHOTO="@0@"'.format(meson.current_source_dir() / 'cat.jpg'),
    fusenorm_jpeg_dep.found() ? '-DDEMO_HAS_JPEG' : [],
  ],
  link_with: stb,
  dependencies: [fusenorm_dep, fusenorm_jpeg_dep, stb_dep],
)

if add_languages('c', required: false, native: false)
  foreach name : ['letterbox', 'qwen2_vl']
    executable(name, name + '.c', dependencies: fusenorm_c_dep, override_options: ['c_std=c99'])
  endforeach
endif
