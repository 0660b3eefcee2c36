test_sources = []
subdir('support')
subdir('dispatch')
subdir('group_norm')
subdir('image')

test(
  'unit',
  executable(
    'fusenorm_tests',
    test_sources,
    include_directories: private_includes,
    dependencies: [fusenorm_dep, dependency('gtest', main: true)],
    build_by_default: false,
  ),
)
