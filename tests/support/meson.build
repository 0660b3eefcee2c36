test_sources += files('guarded_buffer.cc', 'target_test.cc')
