library_sources += files(
  'block_reader.cc',
  'codebook.cc',
  'entropy.cc',
  'entropy_reference.cc',
  'pixels.cc',
  'pixels_reference.cc',
  'token_reader.cc',
)
