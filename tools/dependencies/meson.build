# Each dependency comes from the system if it is there, and otherwise from its wrap.

missing = dependency('', required: false)
threads_dep = dependency('threads')

# These two are looked up by hand: a plain fallback would answer a parent's lookup of libhwy with
# headers alone, and cpu_features has no pkg-config file.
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

# cpu_features_libraries is what an installed libfusenorm.a needs after it on a link line. From the
# wrap, cpu_features becomes part of that archive.
cpu_features_dep = missing
cpu_features_libraries = []
if host_machine.cpu_family() in ['x86_64', 'aarch64']
  if not (force_all or 'cpu_features' in forced)
    cpu_features_dep = cpp.find_library(
      'cpu_features',
      has_headers: 'cpu_features/cpu_features_macros.h',
      required: false,
    )
    cpu_features_libraries = ['-lcpu_features']
    if not cpu_features_dep.found()
      cpu_features_dep = dependency(
        'CpuFeatures',
        method: 'cmake',
        modules: 'CpuFeatures::cpu_features',
        include_type: 'system',
        required: must_be_installed,
      )
      cpu_features_libraries = [cpu_features_dep.partial_dependency(link_args: true, links: true)]
    endif
  endif
  if not cpu_features_dep.found()
    cpu_features_dep = subproject('cpu_features').get_variable('cpu_features_dep')
    cpu_features_libraries = []
  endif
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
