# These link with the system's plain compiler. subproject.sh compiles the whole library again, so
# it is a stage of tools/run test-all instead.
plain_build = is_linux and not (meson.is_cross_build() or meson.is_subproject() or get_option('python')
  or sanitized or get_option('b_coverage'))

ways = ['pkg-config', 'c-pkg-config', 'version', 'manual', 'headers', 'plugin']
if cpu_features_dep.found() and cpu_features_libraries.length() == 0
  ways += 'own-cpu-features'
endif
has_cmake = find_program('cmake', required: false).found()
if has_cmake
  ways += ['cmake', 'c-cmake']
endif
installed_libraries = [library, c_api_library]
if fusenorm_jpeg_dep.found()
  ways += ['jpeg-pkg-config'] + (has_cmake ? ['jpeg-cmake'] : [])
  installed_libraries += jpeg_library
endif
if highway.type_name() == 'pkgconfig'
  ways += 'own-highway'
endif

foreach way : plain_build ? ways : []
  test(
    way,
    find_program('installed.sh'),
    args: [meson.project_build_root(), way],
    env: {'CXX': ' '.join(cpp.cmd_array()), 'VERSION': meson.project_version()},
    depends: installed_libraries,
    suite: 'host',
    timeout: 600,
  )
endforeach
