# fusenorm-c, which is static or shared as default_library says. A shared one holds all of fusenorm.

if host_machine.system() == 'darwin'
  export_args = cpp.get_supported_link_arguments('-Wl,-exported_symbol,_fusenorm_[a-z]*')
else
  export_args = ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
endif
# So that a program which is not MinGW's needs no other DLL.
runtime_args = is_windows ? ['-static'] : []

c_api_sources = files('group_norm.cc', 'images.cc', 'pipeline.cc', 'runtime.cc', 'steps.cc')
c_api_sources += files(fusenorm_jpeg_dep.found() ? 'jpeg.cc' : 'no_jpeg.cc')
c_api_settings = {
  # It catches the failures of its own allocations, whatever a parent's flags are.
  'cpp_args': ['-fno-lto', '-fexceptions'],
  'include_directories': [public_includes, private_includes],
  'link_with': library,
  'link_args': export_args + runtime_args,
  'link_depends': files('exports.map'),
  'dependencies': [threads_dep, fusenorm_jpeg_dep],
  'override_options': library_options,
}

c_api_library = library(
  'fusenorm-c',
  c_api_sources,
  kwargs: c_api_settings,
  soversion: is_windows ? '' : '0',
  pic: true,
  build_by_default: installs_libraries,
  install: installs_libraries,
)

fusenorm_c_dep = declare_dependency(link_with: c_api_library, include_directories: public_includes)
meson.override_dependency('fusenorm-c', fusenorm_c_dep)
