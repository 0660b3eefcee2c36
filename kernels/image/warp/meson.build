library_sources += files('nearest_rule.cc', 'reference.cc', 'warp.cc')
