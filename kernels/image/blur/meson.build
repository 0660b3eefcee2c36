library_sources += files('blur.cc', 'gaussian_plan.cc', 'gaussian_weights.cc', 'reference.cc')
