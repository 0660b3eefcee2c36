# The pkg-config files and the CMake packages.

# Given the library's target, Meson would add Highway, which breaks static links.
import('pkgconfig').generate(
  name: 'fusenorm',
  description: 'SIMD kernels for image normalization and GroupNorm',
  libraries: ['-L${libdir}', '-lfusenorm', cpu_features_libraries, '-pthread'],
)

packages = ['fusenorm', 'fusenorm-c']

# A libjpeg-turbo that was built from its wrap goes inside libfusenorm-jpeg.a.
needs_libjpeg = libjpeg_dep.found() and libjpeg_dep.type_name() != 'internal'
if fusenorm_jpeg_dep.found()
  packages += 'fusenorm-jpeg'
  import('pkgconfig').generate(
    name: 'fusenorm-jpeg',
    description: 'Runs fusenorm pipelines on JPEG files',
    libraries: ['-L${libdir}', '-lfusenorm-jpeg'],
    requires: ['fusenorm'] + (needs_libjpeg ? ['libjpeg'] : []),
  )
endif

# A static fusenorm-c needs the libraries under it. A C compiler links neither the C++ runtime nor its
# maths library by itself.
c_is_static = get_option('default_library') != 'shared'
c_links_jpeg = c_is_static and fusenorm_jpeg_dep.found()
is_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <cstddef>') != ''
cxx_runtime = [is_libcxx ? '-lc++' : '-lstdc++', '-lm']
import('pkgconfig').generate(
  name: 'fusenorm-c',
  description: 'The C API of fusenorm',
  libraries: [
    '-L${libdir}',
    '-lfusenorm-c',
    c_links_jpeg ? '-lfusenorm-jpeg' : [],
    c_is_static ? ['-lfusenorm', cpu_features_libraries, cxx_runtime, '-pthread'] : [],
  ],
  requires: c_links_jpeg and needs_libjpeg ? ['libjpeg'] : [],
)
shared_suffix = {'windows': '.dll.a', 'darwin': '.dylib'}.get(host_machine.system(), '.so')

# The way from libdir to includedir. `/` keeps an absolute includedir as it is.
libdir = get_option('libdir')
up_to_prefix = get_option('prefix')
if not import('fs').is_absolute(libdir)
  up_to_prefix = '.'
  foreach part : libdir.split('/')
    up_to_prefix = up_to_prefix / '..'
  endforeach
endif

foreach package : packages
  templates = {
    'config': f'@package@-config.cmake.in',
    'config-version': 'fusenorm-config-version.cmake.in',
  }
  foreach name, template : templates
    configure_file(
      input: template,
      output: f'@package@-@name@.cmake',
      configuration: {
        'C_IS_STATIC': c_is_static.to_int(),
        'C_LIBRARY': 'libfusenorm-c' + (c_is_static ? '.a' : shared_suffix),
        'C_LINKS_JPEG': c_links_jpeg.to_int(),
        'CXX_RUNTIME': ' '.join(cxx_runtime),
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
