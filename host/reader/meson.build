reader_sources = files(
  'channels.c', 'extract.c', 'groups.c', 'images.c', 'launch.c', 'logs.c', 'process.c',
  'program.c', 'record_cache.c', 'replayer.c', 'trace.c')

# The commands link statically, since they also use what the installed library keeps to itself.
reader_library = static_library('cltrail-reader', reader_sources,
  dependencies: [format_dep, replay_dep], pic: true)
reader_dep = declare_dependency(link_with: reader_library, dependencies: [format_dep, replay_dep])

exports = files('exports.map')
libcltrail = shared_library('cltrail', link_whole: reader_library,
  dependencies: [format_dep, replay_dep],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: exports, version: meson.project_version(), install: true)
libcltrail_dep = declare_dependency(link_with: libcltrail, include_directories: includes)

import('pkgconfig').generate(name: 'cltrail', description: 'Reads traces of OpenCL programs',
  libraries: ['-L${libdir}', '-lcltrail'])
