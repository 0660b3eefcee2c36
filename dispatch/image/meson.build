library_sources += files(
  'arguments.cc',
  'draw.cc',
  'normalizer.cc',
  'options.cc',
  'pipeline.cc',
  'recipe.cc',
  'sample.cc',
)
