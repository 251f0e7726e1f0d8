executable('call-cost', 'call_cost.c', dependencies: app_dep)
executable('simulation', 'simulation.c', dependencies: app_dep)
executable('write-run', 'write_run.c', dependencies: format_dep)
