executable('fuzz-tool', 'tool.c', 'reseal.c', dependencies: [format_dep, glib])

targets = {
  'trace': [files('trace.c', 'arena.c', 'mutator.c', 'reseal.c', '../../analysis/fuzz.c'),
            files('../../../host/cli/inspect/describe.c', '../../../host/cli/inspect/rows.c'),
            [reader_dep, text_dep, timeline_dep, report_dep, export_dep]],
  'options': [files('options.c'), files('../../../host/instrument/source/options.c'),
              [format_dep, glib]],
}

# Every build compiles and lints the targets. `run` sets up one that links them with libFuzzer.
foreach name, target : targets
  entry = static_library('fuzz-' + name, target[0], dependencies: target[2])
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, target[1], link_whole: entry, dependencies: target[2],
      link_args: ['-fsanitize=fuzzer', '-Wl,--allow-multiple-definition']) # for arena.c
  endif
endforeach
