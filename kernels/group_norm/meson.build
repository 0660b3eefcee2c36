library_sources += files('backward.cc', 'column_kernels.cc', 'forward.cc', 'reference.cc')
