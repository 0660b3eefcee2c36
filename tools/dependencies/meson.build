# Each dependency comes from the system if it is there, and otherwise from its wrap.

missing = dependency('', required: false)
threads_dep = dependency('threads')

# Highway and cpu_features are looked up by hand: a plain fallback would answer a parent's lookup of
# libhwy with headers alone, and cpu_features has no pkg-config file.
force_all = get_option('wrap_mode') == 'forcefallback'
forced = get_option('force_fallback_for')
must_be_installed = get_option('wrap_mode') == 'nofallback'

highway = missing
if not (force_all or 'libhwy' in forced or 'highway-headers' in forced)
  highway = dependency(
    'libhwy',
    version: '>=1.0.3',
    include_type: 'system',
    required: must_be_installed,
  )
endif
if not highway.found()
  highway = subproject('highway-headers').get_variable('highway_dep')
endif
highway_dep = declare_dependency(
  dependencies: highway.partial_dependency(includes: true, compile_args: true),
  # Renames Highway's namespace, so that a program's own Highway shares no symbol with ours.
  compile_args: '-Dhwy=fusenorm_hwy',
)

subdir('cpu_features')

# Other libraries go by the name libjpeg too, so this one is also looked up by hand.
libjpeg_dep = missing
forces_libjpeg = force_all or 'libjpeg' in forced or 'libjpeg-turbo' in forced
if get_option('jpeg').allowed() and not forces_libjpeg
  found = dependency('libjpeg', version: '>=2.1', include_type: 'system', required: false)
  header = {'prefix': '#include <jconfig.h>', 'dependencies': found}
  if found.found() and cpp.get_define('LIBJPEG_TURBO_VERSION', kwargs: header) != ''
    libjpeg_dep = found
  endif
endif
if get_option('jpeg').enabled() and not libjpeg_dep.found()
  assert(not must_be_installed, '-Djpeg=enabled needs libjpeg-turbo 2.1 or newer')
  libjpeg_dep = subproject('libjpeg-turbo').get_variable('libjpeg_dep')
endif
if get_option('python') and get_option('jpeg').auto() and not libjpeg_dep.found()
  error(
    'The Python package needs libjpeg-turbo 2.1 or newer. Install libjpeg-dev (Debian) or',
    'libjpeg-turbo-devel (Fedora). Or give pip -Csetup-args=-Djpeg=enabled to download it, or',
    '-Csetup-args=-Djpeg=disabled to leave JPEG files to Pillow.',
  )
endif

# Left at `auto`, a feature is built if its dependency is installed and fusenorm is the top project.
wanted = {}
foreach name : ['tests', 'benchmarks', 'examples']
  wanted += {name: get_option(name).disable_auto_if(meson.is_subproject())}
endforeach

gtest_dep = dependency('gtest_main', required: wanted['tests'], include_type: 'system')
benchmark_dep = dependency('benchmark', required: wanted['benchmarks'], include_type: 'system')
stb_dep = dependency('stb', required: wanted['examples'], include_type: 'system')
stb_dep = stb_dep.partial_dependency(includes: true, compile_args: true)
