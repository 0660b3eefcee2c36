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

# Left at `auto`, a feature is built if its dependency is installed and fusenorm is the top project.
wanted = {}
foreach name : ['tests', 'benchmarks', 'examples']
  wanted += {name: get_option(name).disable_auto_if(meson.is_subproject())}
endforeach

gtest_dep = dependency('gtest_main', required: wanted['tests'], include_type: 'system')
benchmark_dep = dependency('benchmark', required: wanted['benchmarks'], include_type: 'system')
stb_dep = dependency('stb', required: wanted['examples'], include_type: 'system')
stb_dep = stb_dep.partial_dependency(includes: true, compile_args: true)
