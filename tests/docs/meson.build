# For the Executor in docs/targets.md.
openmp_dep = dependency('openmp', required: false)
if not openmp_dep.found()
  message('The code in the docs is not tested, because the compiler lacks OpenMP')
  subdir_done()
endif

docs_source = custom_target(
  output: 'docs_test.cc',
  command: [
    find_program('extract.py'),
    meson.project_source_root(),
    '@OUTPUT@',
    fusenorm_jpeg_dep.found() ? [] : 'jpeg.md',
  ],
  build_always_stale: true,
)

# A page may name a value only to show it, or name it again in a later block.
docs_settings = test_settings + {
  'cpp_args': test_settings['cpp_args'] + cpp.get_supported_arguments(
    '-Wno-unused-variable',
    '-Wno-unused-but-set-variable',
  ),
  'include_directories': [private_includes, include_directories('.')],
  'dependencies': test_settings['dependencies'] + [openmp_dep, fusenorm_jpeg_dep],
}

test(
  'docs',
  executable('docs_tests', docs_source, kwargs: docs_settings),
  protocol: 'gtest',
  suite: 'host',
  workdir: meson.project_source_root(),
  timeout: 600,
)
