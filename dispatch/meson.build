subdir('group_norm')
subdir('image')
subdir('runtime')
