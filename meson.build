project(
  'fusenorm',
  'cpp',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++17',
    'buildtype=release',
    'warning_level=2',
    'default_library=static',
  ],
)

cpp = meson.get_compiler('cpp')
assert(
  cpp.get_argument_syntax() == 'gcc',
  'fusenorm needs GCC or Clang. On Windows, use MinGW-w64; MSVC can call its C API as a DLL.',
)
is_windows = host_machine.system() == 'windows'

if get_option('fuzzer')
  assert(cpp.get_id() == 'clang', '-Dfuzzer=true needs Clang; set CXX=clang++')
  sanitizers = ['-fsanitize=address,undefined,fuzzer-no-link', '-fno-sanitize-recover=all']
  # Tracing each comparison would slow the kernels' loops several times over.
  cheaper = ['-fno-sanitize-coverage=trace-cmp', '-gline-tables-only']
  add_project_arguments(sanitizers, cheaper, language: 'cpp')
  add_project_link_arguments(sanitizers, language: 'cpp')
endif

subdir('tools/dependencies')

# The library

public_includes = include_directories('include')
private_includes = include_directories('.')

library_sources = []
subdir('kernels')
subdir('dispatch')

# A target's arguments come last on the command line, so these win over CXXFLAGS and a parent's.
strict_float_args = ['-fno-fast-math', '-ffp-contract=off', '-fno-math-errno']
strict_float_args += cpp.get_supported_arguments('-fno-single-precision-constant')
if host_machine.cpu_family() == 'x86_64'
  strict_float_args += '-mfpmath=sse'
endif

# Link-time optimization would let a caller's flags reach the kernels, and tie the archive to one
# compiler. A unity build would break foreach_target.h.
library_options = ['cpp_std=c++17', 'b_lto=false', 'unity=off']
if meson.is_subproject()
  library_options += ['warning_level=1', 'werror=false']
endif

# Instrumented and forced inline, the kernels take many minutes to compile. Highway forces inlining
# only where __OPTIMIZE__ is defined.
sanitized = get_option('fuzzer') or get_option('b_sanitize') != 'none'
optimization = sanitized ? ['-O1', '-U__OPTIMIZE__'] : '-O3'
if not get_option('optimize_kernels')
  optimization = '-O0'
endif

# A switch that misses a value of its enum is an error, so that a new value is handled everywhere.
# The kernels are included by a system header of Highway's, which silences that. Clang can be told
# not to, and CI builds with it.
switch_args = ['-Werror=switch']
if get_option('werror') and cpp.get_id() == 'clang'
  switch_args += ['--no-system-header-prefix=hwy/foreach_target.h', '-Wno-pragma-clang-attribute']
endif

target_args = []
if host_machine.cpu_family() in ['x86_64', 'aarch64'] and host_machine.endian() == 'little'
  target_args += '-DFUSENORM_EXPECTS_SIMD'
endif
# Skylake and Cascade Lake decode a loop anew on every turn if one of its jumps touches a 32-byte
# boundary. That slows a kernel by up to a quarter, as the linker happens to place it. Padding the
# jumps away from those boundaries adds 1% to the code. Clang and GCC spell the option differently.
if host_machine.cpu_family() == 'x86_64'
  target_args += cpp.first_supported_argument(
    '-mbranches-within-32B-boundaries',
    '-Wa,-mbranches-within-32B-boundaries',
  )
endif
# On Windows, GCC spills AVX vectors with aligned moves to a stack that is not aligned for them. The
# assembler can make each such move an unaligned one.
if is_windows and cpp.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64'
  target_args += '-Wa,-muse-unaligned-vector-move'
  assert(cpp.has_argument(target_args[-1]), 'On Windows, GCC needs binutils 2.38 or newer')
endif

installs_libraries = not (meson.is_subproject() or get_option('python'))

library = static_library(
  'fusenorm',
  library_sources,
  cpu_features_objects,
  cpp_args: [optimization, '-fno-lto', switch_args, strict_float_args, target_args],
  include_directories: [public_includes, private_includes],
  dependencies: [highway_dep, cpu_features_dep, threads_dep],
  override_options: library_options,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  install: installs_libraries,
)

fusenorm_dep = declare_dependency(link_with: library, include_directories: public_includes)
meson.override_dependency('fusenorm', fusenorm_dep)

fusenorm_jpeg_dep = missing
if libjpeg_dep.found()
  subdir('jpeg')
endif

subdir('dispatch/c')

if get_option('python')
  subdir('python')
elif installs_libraries
  install_subdir('include/fusenorm', install_dir: get_option('includedir'))
  subdir('tools/packaging')
endif

# What is built on the library

if gtest_dep.found()
  subdir('tests')
endif
if get_option('fuzzer')
  subdir('tests/fuzz')
endif
if benchmark_dep.found()
  subdir('bench')
endif
if stb_dep.found()
  subdir('examples')
endif

summary(
  {
    'optimized kernels': get_option('optimize_kernels'),
    'fusenorm-jpeg': libjpeg_dep.found(),
    'tests': gtest_dep.found(),
    'benchmarks': benchmark_dep.found(),
    'examples': stb_dep.found(),
  },
  bool_yn: true,
)
