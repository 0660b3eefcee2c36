library_sources += files('decoder.cc')
