# The pkg-config files and the CMake packages.

# Given the library's target, Meson would add Highway, which breaks static links.
import('pkgconfig').generate(
  name: 'fusenorm',
  description: 'SIMD kernels for image normalization and GroupNorm',
  libraries: ['-L${libdir}', '-lfusenorm', cpu_features_libraries, '-pthread'],
)

# A C compiler links neither the C++ runtime nor its maths library by itself.
is_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <cstddef>') != ''
under_c_api = ['-lfusenorm', cpu_features_libraries, is_libcxx ? '-lc++' : '-lstdc++', '-lm', '-pthread']
import('pkgconfig').generate(
  name: 'fusenorm-c',
  description: 'The C API of fusenorm',
  libraries: [
    '-L${libdir}',
    '-lfusenorm-c',
    get_option('default_library') == 'shared' ? [] : under_c_api,
  ],
)

packages = {'fusenorm': 'fusenorm-config.cmake.in'}

# A libjpeg-turbo that was built from its wrap goes inside libfusenorm-jpeg.a.
needs_libjpeg = libjpeg_dep.found() and libjpeg_dep.type_name() != 'internal'
if fusenorm_jpeg_dep.found()
  packages += {'fusenorm-jpeg': 'fusenorm-jpeg-config.cmake.in'}
  import('pkgconfig').generate(
    name: 'fusenorm-jpeg',
    description: 'Runs fusenorm pipelines on JPEG files',
    libraries: ['-L${libdir}', '-lfusenorm-jpeg'],
    requires: ['fusenorm'] + (needs_libjpeg ? ['libjpeg'] : []),
  )
endif

# The way from libdir to includedir. `/` keeps an absolute includedir as it is.
libdir = get_option('libdir')
up_to_prefix = get_option('prefix')
if not import('fs').is_absolute(libdir)
  up_to_prefix = '.'
  foreach part : libdir.split('/')
    up_to_prefix = up_to_prefix / '..'
  endforeach
endif

foreach package, config : packages
  templates = {'config': config, 'config-version': 'fusenorm-config-version.cmake.in'}
  foreach name, template : templates
    configure_file(
      input: template,
      output: f'@package@-@name@.cmake',
      configuration: {
        'INCLUDEDIR': up_to_prefix / get_option('includedir'),
        'NEEDS_CPU_FEATURES': cpu_features_libraries.length(),
        'NEEDS_LIBJPEG': needs_libjpeg.to_int(),
        'POINTER_BYTES': cpp.sizeof('void*'),
        'VERSION': meson.project_version(),
      },
      format: 'cmake@',
      install_dir: libdir / 'cmake' / package,
      install_tag: 'devel',
    )
  endforeach
endforeach
