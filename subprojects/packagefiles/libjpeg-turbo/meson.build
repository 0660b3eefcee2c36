project('libjpeg-turbo', 'c', version: '3.1.3', license: ['BSD-3-Clause', 'IJG', 'Zlib'])

cc = meson.get_compiler('c')
cpu = host_machine.cpu_family()

sources = []
foreach name : [
  'jaricom', 'jcapimin', 'jcarith', 'jchuff', 'jcicc', 'jcinit', 'jclhuff', 'jcmarker', 'jcmaster',
  'jcomapi', 'jcparam', 'jcphuff', 'jctrans', 'jdapimin', 'jdarith', 'jdatadst', 'jdatasrc',
  'jdhuff', 'jdicc', 'jdinput', 'jdlhuff', 'jdmarker', 'jdmaster', 'jdphuff', 'jdtrans', 'jerror',
  'jfdctflt', 'jmemmgr', 'jmemnobs', 'jpeg_nbits',
]
  sources += f'src/@name@.c'
endforeach

# These are compiled once for each sample size. Only lossless files can have 16 bits.
for_lossy = [
  'jccoefct', 'jcdctmgr', 'jdcoefct', 'jddctmgr', 'jdmerge', 'jfdctfst', 'jfdctint', 'jidctflt',
  'jidctfst', 'jidctint', 'jidctred', 'jquant1', 'jquant2',
]
for_all = [
  'jcapistd', 'jccolor', 'jcdiffct', 'jclossls', 'jcmainct', 'jcprepct', 'jcsample', 'jdapistd',
  'jdcolor', 'jddiffct', 'jdlossls', 'jdmainct', 'jdpostct', 'jdsample', 'jutils',
]
foreach bits, names : {'8': for_lossy + for_all, '12': for_lossy + for_all, '16': for_all}
  foreach name : names
    sources += f'src/wrapper/@name@-@bits@.c'
  endforeach
endforeach

config = configuration_data({
  'BUILD': 'fusenorm',
  'CMAKE_PROJECT_NAME': meson.project_name(),
  'COPYRIGHT_YEAR': '1991-2025',
  'HIDDEN': host_machine.system() == 'windows' ? '' : '__attribute__((visibility("hidden")))',
  'INLINE': '__inline__ __attribute__((always_inline))',
  'JPEG_LIB_VERSION': 62,
  'LIBJPEG_TURBO_VERSION_NUMBER': 3001003,
  'SIZE_T': cc.sizeof('size_t'),
  'THREAD_LOCAL': '__thread',
  'VERSION': meson.project_version(),
  'C_ARITH_CODING_SUPPORTED': 1,
  'D_ARITH_CODING_SUPPORTED': 1,
})
if cc.sizeof('long') == cc.sizeof('size_t')
  config.set('HAVE_BUILTIN_CTZL', true)
endif

options = {'c_args': []}
includes = ['.', 'src']
if cpu == 'x86_64'
  # Without its assembly the decoder takes about twice as long, so that is never left out silently.
  add_languages('nasm', native: false)
  format = {'darwin': '-DMACHO', 'windows': '-DWIN64'}.get(host_machine.system(), '-DELF')
  options += {'nasm_args': [format, '-D__x86_64__', '-DPIC']}
  includes += ['simd/nasm', 'simd/x86_64']
  sources += ['simd/x86_64/jsimd.c', 'simd/x86_64/jsimdcpu.asm', 'simd/x86_64/jfdctflt-sse.asm']
  for_both = [
    'jccolor', 'jcgray', 'jcsample', 'jdcolor', 'jdmerge', 'jdsample', 'jfdctint', 'jidctint',
    'jquanti',
  ]
  for_sse2 = ['jchuff', 'jcphuff', 'jfdctfst', 'jidctflt', 'jidctfst', 'jidctred', 'jquantf']
  foreach extension, names : {'sse2': for_both + for_sse2, 'avx2': for_both}
    foreach name : names
      sources += f'simd/x86_64/@name@-@extension@.asm'
    endforeach
  endforeach
elif cpu == 'aarch64'
  options += {'c_args': '-DNEON_INTRINSICS'}
  includes += 'simd/arm'
  sources += ['simd/arm/aarch64/jsimd.c', 'simd/arm/aarch64/jchuff-neon.c']
  foreach name : [
    'jccolor', 'jcgray', 'jcphuff', 'jcsample', 'jdcolor', 'jdmerge', 'jdsample', 'jfdctfst',
    'jfdctint', 'jidctfst', 'jidctint', 'jidctred', 'jquanti',
  ]
    sources += f'simd/arm/@name@-neon.c'
  endforeach
endif
if cpu in ['x86_64', 'aarch64']
  config.set('WITH_SIMD', 1)
endif

foreach header : ['src/jconfig.h', 'src/jconfigint.h', 'src/jversion.h', 'simd/arm/neon-compat.h']
  configure_file(input: header + '.in', output: '@BASENAME@', configuration: config, format: 'cmake@')
endforeach

libjpeg = static_library(
  'jpeg',
  sources,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false', 'optimization=3', 'unity=off', 'warning_level=0', 'werror=false'],
  pic: true,
  kwargs: options,
)

libjpeg_dep = declare_dependency(
  include_directories: include_directories('.', 'src', is_system: true),
  link_with: libjpeg,
)
