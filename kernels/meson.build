library_sources += files('elements.cc', 'portable_math.cc', 'simd/targets.cc')

subdir('group_norm')
subdir('image')
subdir('image/blur')
subdir('image/colour')
subdir('image/warp')
subdir('jpeg')
subdir('random')
