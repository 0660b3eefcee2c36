# The checks in from_c.c are compiled as strict C99. api_test.cc runs them, and compares the C API's
# results with those of C++.
add_languages('c', native: false)
c_checks = static_library(
  'c_checks',
  'from_c.c',
  # The objects themselves, since the allocation tests cannot see into a shared library.
  objects: c_api_library.extract_all_objects(recursive: false),
  c_args: '-pedantic-errors',
  include_directories: [public_includes, private_includes],
  override_options: ['c_std=c99', 'unity=off'],
)
test_settings += {'link_with': test_settings['link_with'] + [c_checks]}
test_sources += files('api_test.cc')
if not fusenorm_jpeg_dep.found()
  test_sources += files('no_jpeg_test.cc')
endif

# As a foreign caller would load it.
shared_c_api = shared_library(
  'fusenorm-c-shared',
  c_api_sources,
  kwargs: c_api_settings,
  build_by_default: false,
)
if is_linux and not (meson.is_cross_build() or sanitized)
  test(
    'ctypes',
    find_program('through_ctypes.py'),
    args: [shared_c_api, meson.project_source_root() / 'include/fusenorm/c.h'],
    suite: 'host',
  )
  qwen2_vl = executable(
    'qwen2_vl',
    '../../examples/qwen2_vl.c',
    dependencies: fusenorm_c_dep,
    override_options: ['c_std=c99'],
    build_by_default: false,
  )
  test('qwen2_vl', find_program('qwen2_vl_example.py'), args: qwen2_vl, suite: 'host')
endif
