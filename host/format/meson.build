format_sources = files(
  'backlog.c', 'block_reader.c', 'block_writer.c', 'codec.c', 'fields.c', 'job.c', 'journal.c',
  'options.c', 'records.c', 'spool.c', 'trace_files.c', 'writer.c', 'writer_open.c')

subdir('timeline')

format_dependencies = [threads, zstd, lzma, xxhash.partial_dependency(compile_args: true)]
format_library = static_library('cltrail-format', format_sources,
  include_directories: includes, dependencies: format_dependencies,
  pic: true, gnu_symbol_visibility: 'hidden')
format_dep = declare_dependency(link_with: format_library, include_directories: includes,
  dependencies: format_dependencies)
