# The image fuzzer's oracle. Instrumenting it would only slow the fuzzer and mislead its search.
image_oracle = static_library(
  'image_oracle',
  files('../image/definition.cc', '../image/source_definition.cc', '../support/nearest_float.cc'),
  cpp_args: ['-fno-sanitize=address,undefined,fuzzer-no-link', strict_float_args],
  include_directories: [public_includes, private_includes],
)

# One file of each family defines LLVMFuzzerTestOneInput.
fuzz_families = {
  'effects': {'sources': files('effects.cc')},
  'group_norm': {'sources': files('group_norm.cc')},
  'image': {'sources': files('image.cc', 'images.cc'), 'link_with': image_oracle},
}

if fusenorm_jpeg_dep.found()
  fuzz_families += {
    'jpeg': {
      'sources': files('jpeg.cc', '../jpeg/files.cc', '../jpeg/writer.cc'),
      'link_with': image_oracle,
      'dependencies': [fusenorm_jpeg_dep, libjpeg_dep],
    },
  }
endif

foreach family, parts : fuzz_families
  executable(
    'fuzz_' + family,
    'fuzz.cc',
    include_directories: private_includes,
    link_args: '-fsanitize=fuzzer',
    kwargs: {'dependencies': fusenorm_dep} + parts,
  )
endforeach
