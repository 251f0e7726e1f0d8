executable('write-run', 'write_run.c', dependencies: format_dep)
