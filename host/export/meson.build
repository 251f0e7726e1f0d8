export_dependencies = [analysis_dep, text_dep]
export_dep = declare_dependency(
  link_with: static_library('cltrail-export', 'callgrind.c', 'din.c', 'lcov.c', 'sources.c',
    dependencies: export_dependencies),
  dependencies: export_dependencies)

commands += ['export']
command_dependencies += export_dep
