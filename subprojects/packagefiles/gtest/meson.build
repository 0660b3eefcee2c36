project('gtest', 'cpp', version: '1.17.0', license: 'BSD-3-Clause')

needs = dependency('threads')
foreach name, folder : {'gtest': 'googletest', 'gmock': 'googlemock'}
  headers = include_directories(folder / 'include', is_system: true)
  foreach suffix, source : {'': '-all.cc', '_main': '_main.cc'}
    archive = static_library(
      name + suffix,
      folder / 'src' / name + source,
      include_directories: [headers, folder],
      dependencies: needs,
      override_options: ['cpp_std=c++17', 'warning_level=0', 'werror=false'],
      build_by_default: false,
    )
    set_variable(
      name + suffix + '_dep',
      declare_dependency(include_directories: headers, link_with: archive, dependencies: needs),
    )
    needs = get_variable(name + '_dep')
  endforeach
endforeach
