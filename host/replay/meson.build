# The loops over lanes are written to be vectorised, which GCC does in full only at -O3.
replay = static_library('replay',
  'arena.c', 'arithmetic.c', 'events.c', 'lanes.c', 'memory.c', 'record.c', 'replay.c',
  'values.c',
  include_directories: includes, pic: true, gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=3'], link_whole: ir)
replay_dep = declare_dependency(link_with: replay, include_directories: includes)
