library_sources += files('elements.cc', 'float_mode.cc', 'per_target.cc')

subdir('group_norm')
subdir('image')
subdir('random')
