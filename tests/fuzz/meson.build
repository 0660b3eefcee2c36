# Each family is one file that defines LLVMFuzzerTestOneInput.
fuzz_families = ['group_norm', 'image']

if get_option('fuzzer')
  foreach family : fuzz_families
    executable(
      'fuzz_' + family,
      files('fuzz.cc', family + '.cc'),
      include_directories: include_directories('../..'),
      dependencies: fusenorm_dep,
      link_args: '-fsanitize=fuzzer',
    )
  endforeach
endif
