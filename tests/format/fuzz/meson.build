executable('fuzz-tool', 'tool.c', 'reseal.c', dependencies: [format_dep, glib])

# `run` sets up a build that has libFuzzer.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz-trace', 'trace.c', 'mutator.c', 'reseal.c',
    '../../../host/cli/describe.c', '../../../host/cli/rows.c', link_args: '-fsanitize=fuzzer',
    dependencies: [reader_dep, text_dep, timeline_dep])
  executable('fuzz-options', 'options.c', '../../../host/instrument/source/options.c',
    link_args: '-fsanitize=fuzzer', dependencies: [format_dep, glib])
endif
