image_harness = static_library(
  'image_harness',
  files(
    'definition.cc',
    'effects/guarded_windows.cc',
    'guarded_call.cc',
    'harness.cc',
    'source_definition.cc',
    'sources/guarded_sources.cc',
  ),
  kwargs: test_settings,
)
test_settings += {'link_with': test_settings['link_with'] + image_harness}

highway_test_sources += files('tensors/convert_test.cc')
test_sources += files(
  'batch_test.cc',
  'digest_test.cc',
  'effects/blur_test.cc',
  'effects/colour_test.cc',
  'effects/effect_draws_test.cc',
  'effects/effect_errors_test.cc',
  'effects/effect_stage_test.cc',
  'effects/fixed_warps_test.cc',
  'effects/warp_test.cc',
  'errors_test.cc',
  'keyless_test.cc',
  'limits_test.cc',
  'pipeline_test.cc',
  'resize/pillow_test.cc',
  'resize/pytorch_test.cc',
  'resize/resize_test.cc',
  'resize/shared_weights_test.cc',
  'sources/frames_test.cc',
  'sources/orientation_test.cc',
  'sources/part_test.cc',
  'sources/reads_test.cc',
  'sources/source_errors_test.cc',
  'sources/sources_test.cc',
  'steps/area_and_zoom_test.cc',
  'steps/draws_test.cc',
  'steps/serving_steps_test.cc',
  'steps/step_errors_test.cc',
  'steps/steps_test.cc',
  'tensors/noise_test.cc',
  'tensors/outputs_test.cc',
  'tensors/patches_test.cc',
  'tensors/quantize_test.cc',
  'tensors/scaling_test.cc',
  'tensors/sweep_test.cc',
  'tensors/values_test.cc',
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
