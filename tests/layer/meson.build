executable('scenario', 'scenarios/launches.c', 'scenarios/main.c', 'scenarios/programs.c',
  'scenarios/stored.c', 'scenarios/survival.c', dependencies: [app_dep, threads])

shared_module('faulty-driver', 'faulty_driver.c',
  dependencies: opencl.partial_dependency(compile_args: true, includes: true))
