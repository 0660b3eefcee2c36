# cpu_features goes inside libfusenorm.a, under a name of our own. Its result is a struct whose
# layout changes between its versions, so a program's own copy must never answer our call.
#
# This sets cpu_features_dep, and:
#   cpu_features_objects    to add to the archive
#   cpu_features_libraries  what an installed archive needs after it on a link line

cpu_features_dep = missing
cpu_features_objects = []
cpu_features_libraries = []
if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

installed = missing
if not (force_all or 'cpu_features' in forced)
  header = 'cpu_features/cpu_features_macros.h'
  installed = cpp.find_library('cpu_features', has_headers: header, required: false)
  archive = cpp.find_library('cpu_features', has_headers: header, static: true, required: false)
  objcopy = find_program('objcopy', required: false)
  if archive.found() and objcopy.found()
    # A partial link joins the parts that we use into one object, whose other names can be hidden.
    joined = custom_target(
      output: 'joined.o',
      command: [
        cpp.cmd_array(),
        get_option('cpp_link_args'),
        ['-r', '-nostdlib', '-Wl,-u,GetX86Info', '-l:libcpu_features.a', '-o', '@OUTPUT@'],
      ],
    )
    cpu_features_objects = custom_target(
      input: joined,
      output: 'cpu_features.o',
      command: [
        objcopy,
        '--redefine-sym=GetX86Info=fusenorm_GetX86Info',
        '--keep-global-symbol=fusenorm_GetX86Info',
        ['@INPUT@', '@OUTPUT@'],
      ],
    )
    cpu_features_dep = declare_dependency(compile_args: '-DGetX86Info=fusenorm_GetX86Info')
    subdir_done()
  endif
  if not installed.found()
    installed = dependency(
      'CpuFeatures',
      method: 'cmake',
      modules: 'CpuFeatures::cpu_features',
      include_type: 'system',
      required: must_be_installed,
    )
  endif
endif

if not must_be_installed
  wrap = subproject('cpu_features', required: not installed.found())
  if wrap.found()
    cpu_features_dep = wrap.get_variable('cpu_features_dep')
    subdir_done()
  endif
endif

# Only a library that cannot be copied is at hand, and downloads are forbidden or fail.
message('Programs must link the same cpu_features as this build; libfusenorm.a cannot hold it')
cpu_features_dep = installed
cpu_features_libraries = [installed.partial_dependency(link_args: true, links: true)]
if installed.type_name() == 'library'
  cpu_features_libraries = ['-lcpu_features']
endif
