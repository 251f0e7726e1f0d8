executable('run-kernel', 'runner/main.c', 'runner/memory.c', 'runner/values.c',
  dependencies: [app_dep, libm])
