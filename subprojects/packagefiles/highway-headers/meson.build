project('highway-headers', version: '1.4.0', license: 'Apache-2.0')

highway_dep = declare_dependency(
  include_directories: include_directories('highway-' + meson.project_version(), is_system: true),
)
