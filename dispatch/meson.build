subdir('group_norm')
subdir('image')
subdir('jpeg')
subdir('runtime')

# Not a flag of the compiler, with which a new version would compile every kernel again.
library_sources += configure_file(
  input: 'version.cc.in',
  output: 'version.cc',
  configuration: {'VERSION': meson.project_version()},
)
