image_harness = static_library(
  'image_harness',
  files(
    'definition.cc',
    'guarded_call.cc',
    'guarded_sources.cc',
    'guarded_windows.cc',
    'harness.cc',
    'source_definition.cc',
  ),
  kwargs: test_settings,
)
test_settings += {'link_with': test_settings['link_with'] + image_harness}

highway_test_sources += files('convert_test.cc')
test_sources += files(
  'batch_test.cc',
  'blur_test.cc',
  'colour_test.cc',
  'digest_test.cc',
  'draws_test.cc',
  'effect_draws_test.cc',
  'effect_errors_test.cc',
  'effect_stage_test.cc',
  'errors_test.cc',
  'frames_test.cc',
  'keyless_test.cc',
  'limits_test.cc',
  'noise_test.cc',
  'orientation_test.cc',
  'outputs_test.cc',
  'part_test.cc',
  'pillow_test.cc',
  'pipeline_test.cc',
  'quantize_test.cc',
  'reads_test.cc',
  'resize_test.cc',
  'serving_steps_test.cc',
  'source_errors_test.cc',
  'sources_test.cc',
  'step_errors_test.cc',
  'steps_test.cc',
  'sweep_test.cc',
  'values_test.cc',
  'warp_test.cc',
)

if not is_linux
  subdir_done()
endif

test(
  'allocation',
  executable(
    'allocation_tests',
    allocation_sources + files('allocation_test.cc'),
    link_args: allocation_link_args,
    kwargs: test_settings,
  ),
  protocol: 'gtest',
  timeout: 600,
)
