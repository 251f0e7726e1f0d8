timeline_sources = []
timeline_dependencies = []
subdir('timeline')

layer_sources = files(
  'driver.c', 'entry.c', 'extensions.c', 'process.c',
  'gather/buffer.c', 'gather/copy.c', 'gather/direct.c', 'gather/gate.c', 'gather/gather.c',
  'gather/piece.c', 'gather/run.c', 'gather/workspace.c',
  'instrumenter/binaries.c', 'instrumenter/cache.c', 'instrumenter/compile.c',
  'instrumenter/helper.c', 'instrumenter/instrumenter.c', 'instrumenter/message.c',
  'instrumenter/prepare.c', 'instrumenter/shadow.c', 'instrumenter/spawn.c',
  'launch/grid.c', 'launch/launch.c', 'launch/local_size.c', 'launch/plan.c', 'launch/sample.c',
  'launch/sample_schedule.c', 'launch/sample_strata.c', 'launch/sample_vector.c',
  'launch/stored.c', 'launch/transfers.c',
  'objects/arguments.c', 'objects/device.c', 'objects/event.c', 'objects/kernel.c',
  'objects/memory.c', 'objects/object.c', 'objects/program.c', 'objects/queue.c',
  'objects/shared_memory.c')

# It stays loaded (nodelete), since its threads and exit hooks outlive the loader's interest in it.
layer = shared_library('cltrail-layer',
  layer_sources, timeline_sources,
  include_directories: includes,
  dependencies: [format_dep, replay_dep, libm, xxhash, threads, timeline_dependencies,
    opencl.partial_dependency(compile_args: true, includes: true)],
  gnu_symbol_visibility: 'hidden', c_args: '-fno-plt',
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true, install_dir: private_dir)

executable('cltrail-compile', 'instrumenter/compiler_main.c', 'instrumenter/message.c',
  dependencies: [format_dep, opencl], install: true, install_dir: private_dir)
