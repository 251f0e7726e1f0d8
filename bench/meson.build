executable('workload', 'workloads/main.c', 'workloads/regular.c', 'workloads/irregular.c',
  dependencies: [app_dep, libm])
