subdir('group_norm')
subdir('image')
subdir('jpeg')
subdir('runtime')
