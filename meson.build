project(
  'fusenorm',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

highway = dependency('libhwy').partial_dependency(includes: true, compile_args: true)
cpu_features = dependency('CpuFeatures', method: 'cmake', modules: 'CpuFeatures::cpu_features')
threads = dependency('threads')

public_includes = include_directories('include')
private_includes = include_directories('.')

library_sources = []
subdir('kernels')
subdir('dispatch')

library = static_library(
  'fusenorm',
  library_sources,
  cpp_args: ['-O3', '-fno-fast-math', '-ffp-contract=off', '-fno-math-errno'],
  include_directories: [public_includes, private_includes],
  dependencies: [highway, cpu_features, threads],
  pic: true,
  install: true,
)
install_subdir('include/fusenorm', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'fusenorm',
  description: 'CPU SIMD kernels for image normalization and GroupNorm',
  libraries: ['-L${libdir}', '-lfusenorm', '-lcpu_features', '-pthread'],
)
fusenorm_dep = declare_dependency(link_with: library, include_directories: public_includes)

subdir('tests')
