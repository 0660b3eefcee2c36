library_sources += files('checks.cc', 'group_norm.cc', 'run_reference.cc')
