python = import('python').find_installation(pure: false)

# pip installs nanobind, which is headers and sources, as a build requirement.
nanobind_directory = run_command(
  python,
  '-c',
  'import nanobind; print(nanobind.__path__[0])',
  check: true,
).stdout().strip()

nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_directory / 'include',
    '-isystem' + nanobind_directory / 'ext/robin_map/include',
    '-fno-strict-aliasing',
    get_option('python_stable_abi') ? '-DPy_LIMITED_API=0x030C0000' : [],
  ],
  dependencies: python.dependency(),
)

nanobind = static_library(
  'nanobind',
  nanobind_directory / 'src/nb_combined.cpp',
  cpp_args: ['-DNB_COMPACT_ASSERTIONS', '-ffunction-sections', '-fdata-sections'],
  dependencies: nanobind_headers,
  override_options: ['warning_level=0', 'werror=false'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

jpeg_args = fusenorm_jpeg_dep.found() ? ['-DFUSENORM_HAS_JPEG'] : []

python.extension_module(
  '_core',
  files(
    'src/image/draw.cc',
    'src/image/files.cc',
    'src/image/fill.cc',
    'src/image/image.cc',
    'src/image/job.cc',
    'src/image/output.cc',
    'src/image/pillow.cc',
    'src/image/pipeline.cc',
    'src/image/steps.cc',
    'src/image/yuv.cc',
    'src/arguments.cc',
    'src/array.cc',
    'src/executors.cc',
    'src/module.cc',
    'src/norm/group_norm.cc',
    'src/tensors.cc',
  ),
  # A switch here must have a case for each value of the library's enum.
  cpp_args: cpp.get_supported_arguments('-Werror=switch') + jpeg_args,
  include_directories: ['src', private_includes],
  dependencies: [fusenorm_dep, fusenorm_jpeg_dep, nanobind_headers],
  link_with: nanobind,
  # Another extension in the process may hold another version of the library.
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,--gc-sections'),
  gnu_symbol_visibility: 'hidden',
  subdir: 'fusenorm',
  install: true,
)

# Not install_subdir, which would take a checkout's __pycache__ folders along.
modules = run_command(
  python,
  '-c',
  'import glob, sys; print(*glob.glob("fusenorm/**/*.py", root_dir=sys.argv[1], recursive=True))',
  meson.current_source_dir(),
  check: true,
).stdout().split()
python.install_sources(modules, 'fusenorm/_core.pyi', 'fusenorm/py.typed', preserve_path: true)
