jpeg_test_settings = test_settings + {
  'dependencies': test_settings['dependencies'] + [fusenorm_jpeg_dep, libjpeg_dep],
}

test(
  'jpeg',
  executable(
    'jpeg_tests',
    files('batch_test.cc', 'decode_test.cc', 'errors_test.cc', 'exif_test.cc', 'files.cc'),
    kwargs: jpeg_test_settings,
  ),
  protocol: 'gtest',
  timeout: 600,
)
