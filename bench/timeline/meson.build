executable('call-cost', 'call_cost.c', dependencies: app_dep)
