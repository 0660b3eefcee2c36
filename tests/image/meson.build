test_sources += files('convert_test.cc')
