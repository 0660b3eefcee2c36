library_sources += files('reference.cc')
