library_sources += files('colour.cc', 'reference.cc')
