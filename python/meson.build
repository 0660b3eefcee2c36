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
    'src/arguments.cc',
    'src/array.cc',
    'src/attributes.cc',
    'src/copies.cc',
    'src/draw.cc',
    'src/effect_steps.cc',
    'src/executors.cc',
    'src/files.cc',
    'src/fill.cc',
    'src/group_norm.cc',
    'src/image.cc',
    'src/layer.cc',
    'src/module.cc',
    'src/output.cc',
    'src/pillow.cc',
    'src/pipeline.cc',
    'src/steps.cc',
    'src/tensors.cc',
    'src/yuv.cc',
  ),
  # A new value of one of the library's enums must not compile until the binding handles it.
  cpp_args: cpp.get_supported_arguments('-Werror=switch') + jpeg_args,
  dependencies: [fusenorm_dep, fusenorm_jpeg_dep, nanobind_headers],
  link_with: nanobind,
  # Another extension in the process may hold another version of the library.
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,--gc-sections'),
  gnu_symbol_visibility: 'hidden',
  subdir: 'fusenorm',
  install: true,
)

python.install_sources(
  files(
    'fusenorm/__init__.py',
    'fusenorm/_arrays.py',
    'fusenorm/_batch.py',
    'fusenorm/_choices.py',
    'fusenorm/_core.pyi',
    'fusenorm/_draw.py',
    'fusenorm/_effect_steps.py',
    'fusenorm/_files.py',
    'fusenorm/_group_norm.py',
    'fusenorm/_huggingface.py',
    'fusenorm/_images.py',
    'fusenorm/_kinds.py',
    'fusenorm/_padding.py',
    'fusenorm/_pillow.py',
    'fusenorm/_pipeline.py',
    'fusenorm/_steps.py',
    'fusenorm/_threads.py',
    'fusenorm/_yuv.py',
    'fusenorm/py.typed',
  ),
  subdir: 'fusenorm',
)
python.install_sources(
  files(
    'fusenorm/torch/__init__.py',
    'fusenorm/torch/_annotations.py',
    'fusenorm/torch/_autograd.py',
    'fusenorm/torch/_dataset.py',
    'fusenorm/torch/_example_run.py',
    'fusenorm/torch/_fuse.py',
    'fusenorm/torch/_fuse_images.py',
    'fusenorm/torch/_fuse_outline.py',
    'fusenorm/torch/_fuse_reading.py',
    'fusenorm/torch/_fuse_runs.py',
    'fusenorm/torch/_fuse_steps.py',
    'fusenorm/torch/_fuse_timm.py',
    'fusenorm/torch/_fuse_torchvision.py',
    'fusenorm/torch/_layer.py',
    'fusenorm/torch/_loader.py',
    'fusenorm/torch/_loader_batch.py',
    'fusenorm/torch/_loader_memory.py',
    'fusenorm/torch/_operators.py',
    'fusenorm/torch/_quantization.py',
    'fusenorm/torch/_repeats.py',
    'fusenorm/torch/_routes.py',
    'fusenorm/torch/_samples.py',
    'fusenorm/torch/_shared.py',
    'fusenorm/torch/_stand_in.py',
    'fusenorm/torch/_threads.py',
    'fusenorm/torch/_workers.py',
  ),
  subdir: 'fusenorm/torch',
)
