project('cpu_features', 'c', version: '0.9.0', license: 'Apache-2.0')

# Each impl file compiles to nothing unless its architecture and system are the host's.
cpu_features = static_library(
  'cpu_features',
  'src/filesystem.c',
  'src/hwcaps.c',
  'src/impl_aarch64_linux_or_android.c',
  'src/impl_aarch64_macos_or_iphone.c',
  'src/impl_x86_freebsd.c',
  'src/impl_x86_linux_or_android.c',
  'src/impl_x86_macos.c',
  'src/stack_line_reader.c',
  'src/string_view.c',
  c_args: [
    '-DSTACK_LINE_READER_BUFFER_SIZE=1024',
    host_machine.system() == 'darwin' ? '-DHAVE_SYSCTLBYNAME' : '-DHAVE_STRONG_GETAUXVAL',
  ],
  include_directories: 'include',
  gnu_symbol_visibility: 'hidden',
  override_options: ['warning_level=0', 'werror=false'],
  pic: true,
)

cpu_features_dep = declare_dependency(
  include_directories: include_directories('include', is_system: true),
  link_with: cpu_features,
)
