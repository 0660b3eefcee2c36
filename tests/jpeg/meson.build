test_sources += files('kernels_test.cc', 'writer.cc')

if not fusenorm_jpeg_dep.found()
  subdir_done()
endif

jpeg_test_settings = test_settings + {
  'dependencies': test_settings['dependencies'] + [fusenorm_jpeg_dep, libjpeg_dep],
}
jpeg_test_sources = files(
  '../c/jpeg_test.cc',
  'batch_test.cc',
  'decode_test.cc',
  'errors_test.cc',
  'exif_test.cc',
  'file_test.cc',
  'files.cc',
  'kinds_test.cc',
  'writer.cc',
)
if is_linux
  jpeg_test_sources += allocation_sources + files('allocation_test.cc')
  jpeg_test_settings += {'link_args': allocation_link_args}
endif

test(
  'jpeg',
  executable('jpeg_tests', jpeg_test_sources, kwargs: jpeg_test_settings),
  protocol: 'gtest',
  timeout: 600,
)
