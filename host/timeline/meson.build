timeline_generated = [
  custom_target(output: 'constants.inc', input: 'generate_constants.py',
    depend_files: opencl_api, env: opencl_api_env,
    command: [python, '@INPUT@', '@OUTPUT@', opencl_preprocessor]),
]

timeline_host_dependencies = [reader_dep, text_dep, libm, dependency('kissfft-float')]
timeline_dep = declare_dependency(dependencies: timeline_host_dependencies,
  link_with: static_library('cltrail-timeline', timeline_generated,
    'call_log.c', 'call_summary.c', 'call_text.c', 'command_summary.c', 'event_writer.c',
    'group_times.c', 'lifetimes.c', 'notes.c', 'page.c', 'perfetto.c', 'ranges.c', 'readings.c',
    'spans.c', 'summary.c', 'tables.c', 'tally.c', 'walk.c',
    'phases/choose.c', 'phases/divide.c', 'phases/drifts.c', 'phases/extract.c',
  'phases/features.c', 'phases/loops.c',
    'phases/nesting.c', 'phases/phases.c', 'phases/populations.c',
    'phases/repeats.c', 'phases/rhythms.c',
    'phases/series.c', 'phases/signal.c',
    dependencies: timeline_host_dependencies))

commands += ['phases']
