executable('workload', 'workloads/main.c', 'workloads/regular.c', 'workloads/irregular.c',
  dependencies: [app_dep, libm])

executable('count-events', 'count_events.c', dependencies: libcltrail_dep)

subdir('timeline')
