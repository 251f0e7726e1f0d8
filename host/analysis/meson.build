analysis_dependencies = [glib, libm, threads, xxhash, reader_dep]
analysis_dep = declare_dependency(
  link_with: static_library('cltrail-analysis',
    'addresses.c', 'cache.c', 'check.c', 'collector.c', 'diff.c', 'footprint.c', 'item_counts.c',
    'kernel_profile.c', 'likeness.c', 'locality.c', 'memory.c', 'model.c', 'pattern.c', 'picture.c',
    'profile.c', 'races.c', 'request.c', 'reuse.c', 'sample.c', 'shadow.c', 'spread.c',
    'tally.c', 'waste.c', 'workload.c',
    include_directories: includes, dependencies: analysis_dependencies,
    override_options: ['optimization=3']),
  include_directories: includes, dependencies: analysis_dependencies)
