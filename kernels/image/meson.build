library_sources += files(
  'formula.cc',
  'noise_reference.cc',
  'normalize.cc',
  'normalize_plan.cc',
  'normalize_reference.cc',
  'padding.cc',
  'render.cc',
  'resize_reference.cc',
  'shuffle_table.cc',
  'tensor_writer.cc',
)
