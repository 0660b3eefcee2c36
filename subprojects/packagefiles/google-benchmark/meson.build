project('benchmark', 'cpp', version: '1.9.1', license: 'Apache-2.0')

headers = include_directories('include', is_system: true)
threads = dependency('threads')

archive = static_library(
  'google_benchmark',
  'src/benchmark.cc',
  'src/benchmark_api_internal.cc',
  'src/benchmark_name.cc',
  'src/benchmark_register.cc',
  'src/benchmark_runner.cc',
  'src/check.cc',
  'src/colorprint.cc',
  'src/commandlineflags.cc',
  'src/complexity.cc',
  'src/console_reporter.cc',
  'src/counter.cc',
  'src/csv_reporter.cc',
  'src/json_reporter.cc',
  'src/perf_counters.cc',
  'src/reporter.cc',
  'src/statistics.cc',
  'src/string_util.cc',
  'src/sysinfo.cc',
  'src/timers.cc',
  cpp_args: [
    '-DBENCHMARK_STATIC_DEFINE',
    '-DBENCHMARK_VERSION="v@0@"'.format(meson.project_version()),
    '-DHAVE_STD_REGEX',
    '-DNDEBUG',
  ],
  include_directories: headers,
  dependencies: threads,
  override_options: ['cpp_std=c++17', 'warning_level=0', 'werror=false'],
)

benchmark_dep = declare_dependency(
  compile_args: '-DBENCHMARK_STATIC_DEFINE',
  include_directories: headers,
  link_with: archive,
  dependencies: threads,
)
