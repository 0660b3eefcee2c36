library_sources += files('elements.cc', 'simd/targets.cc')

subdir('group_norm')
subdir('image')
subdir('random')
