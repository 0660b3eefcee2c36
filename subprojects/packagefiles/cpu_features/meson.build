project('cpu_features', 'c', version: '0.9.0', license: 'Apache-2.0')

# Every global name gets a prefix, so that a program may link a cpu_features of its own as well.
names = [
  'FillX86BrandString',
  'GetCpuidLeaf',
  'GetX86CacheInfo',
  'GetX86FeaturesEnumName',
  'GetX86FeaturesEnumValue',
  'GetX86Info',
  'GetX86Microarchitecture',
  'GetX86MicroarchitectureName',
  'GetXCR0Eax',
  'StackLineReader_Initialize',
  'StackLineReader_NextLine',
]
foreach action : ['Close', 'Open', 'Read']
  names += 'CpuFeatures_' + action + 'File'
endforeach
foreach method : [
  'Back', 'CopyString', 'Front', 'GetAttributeKeyValue', 'HasWord', 'IndexOf', 'IndexOfChar',
  'IsEquals', 'KeepFront', 'ParsePositiveNumber', 'PopBack', 'PopFront', 'StartsWith',
  'TrimWhitespace',
]
  names += 'CpuFeatures_StringView_' + method
endforeach
renames = []
foreach name : names
  renames += '-D@0@=fusenorm_@0@'.format(name)
endforeach

# Each impl file compiles to nothing unless its system is the host's.
cpu_features = static_library(
  'cpu_features',
  'src/filesystem.c',
  'src/impl_x86_freebsd.c',
  'src/impl_x86_linux_or_android.c',
  'src/impl_x86_macos.c',
  'src/impl_x86_windows.c',
  'src/stack_line_reader.c',
  'src/string_view.c',
  c_args: [
    renames,
    '-DSTACK_LINE_READER_BUFFER_SIZE=1024',
    host_machine.system() == 'darwin' ? '-DHAVE_SYSCTLBYNAME' : [],
  ],
  include_directories: 'include',
  gnu_symbol_visibility: 'hidden',
  override_options: ['warning_level=0', 'werror=false'],
  pic: true,
)

cpu_features_dep = declare_dependency(
  compile_args: '-DGetX86Info=fusenorm_GetX86Info',
  include_directories: include_directories('include', is_system: true),
  link_with: cpu_features,
)
