library_sources += files('boxes.cc')
