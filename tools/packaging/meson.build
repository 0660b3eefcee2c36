# fusenorm.pc and the CMake package.

# Given the library's target, Meson would add Highway, which breaks static links.
import('pkgconfig').generate(
  name: 'fusenorm',
  description: 'SIMD kernels for image normalization and GroupNorm',
  libraries: ['-L${libdir}', '-lfusenorm', cpu_features_libraries, '-pthread'],
)

# The way from libdir to includedir. `/` keeps an absolute includedir as it is.
libdir = get_option('libdir')
up_to_prefix = get_option('prefix')
if not import('fs').is_absolute(libdir)
  up_to_prefix = '.'
  foreach part : libdir.split('/')
    up_to_prefix = up_to_prefix / '..'
  endforeach
endif

foreach name : ['fusenorm-config.cmake', 'fusenorm-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'INCLUDEDIR': up_to_prefix / get_option('includedir'),
      'NEEDS_CPU_FEATURES': cpu_features_libraries.length(),
      'POINTER_BYTES': cpp.sizeof('void*'),
      'VERSION': meson.project_version(),
    },
    format: 'cmake@',
    install_dir: libdir / 'cmake/fusenorm',
    install_tag: 'devel',
  )
endforeach
