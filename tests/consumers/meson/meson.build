# A parent whose every setting would harm the kernels, if it reached them.
project(
  'app',
  'cpp',
  default_options: [
    'b_lto=true',
    'b_staticpic=false',
    'buildtype=plain',
    'cpp_eh=none',
    'cpp_std=c++20',
    'unity=on',
    'warning_level=3',
    'werror=true',
  ],
)
add_global_arguments('-O0', '-ffast-math', '-ffp-contract=fast', language: 'cpp')

executable('app', 'app.cc', dependencies: dependency('fusenorm'), install: true)
executable('jpeg_app', 'jpeg_app.cc', dependencies: dependency('fusenorm-jpeg'))
