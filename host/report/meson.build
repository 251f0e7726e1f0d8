report_dependencies = [analysis_dep, text_dep, timeline_dep]
report_dep = declare_dependency(
  link_with: static_library('cltrail-report',
    'cache_view.c', 'check_view.c', 'diff_view.c', 'explain.c', 'html.c', 'json.c', 'json_values.c',
    'report.c', 'text.c', 'words.c', dependencies: report_dependencies),
  dependencies: report_dependencies)

commands += ['report', 'check', 'cache', 'diff']
command_dependencies += declare_dependency(sources: files('../cli/analysis_options.c'),
  dependencies: report_dep)
