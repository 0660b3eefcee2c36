library_sources += files('arrays.cc', 'backward.cc', 'forward.cc', 'reference.cc')
