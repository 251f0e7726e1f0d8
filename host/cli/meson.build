# In the order of `cltrail --help`.
commands = ['record', 'info', 'dump'] + commands + ['compact', 'doctor']

# inspect/ serves `info` and `dump`, and launcher/ serves `record` and `doctor`.
cli_sources = files('cli.c', 'help.c', 'main.c',
  'inspect/describe.c', 'inspect/rows.c', 'inspect/tally.c', 'inspect/verify.c',
  'launcher/loaders.c', 'launcher/output_directory.c', 'launcher/self_test.c', 'launcher/setup.c')
command_list = []
foreach command : commands
  cli_sources += files(command + '.c')
  command_list += 'X(@0@)'.format(command)
endforeach
cli_sources += configure_file(input: 'commands.h.in', output: 'commands.h',
  configuration: {'commands': ' '.join(command_list)})

# It is loaded into every recorded process, in a namespace where no sanitizer's runtime can go.
audit = shared_module('cltrail-audit', 'launcher/audit.c', 'launcher/loaders.c',
  include_directories: includes, gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true, install_dir: private_dir)

private_dir_from_bin = run_command(python, '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / private_dir, get_option('prefix') / get_option('bindir'),
  check: true).stdout().strip()

cltrail = executable('cltrail', cli_sources,
  c_args: ['-DPRIVATE_DIR_FROM_BIN="@0@"'.format(private_dir_from_bin),
           '-DSYSTEM_LIBRARY_DIR="@0@"'.format(opencl.get_variable('libdir'))],
  dependencies: [command_dependencies, timeline_dep, reader_dep, text_dep,
                 opencl.partial_dependency(compile_args: true), dependency('dl')],
  link_depends: audit, install: true)

custom_target(output: 'cltrail.1', command: [cltrail, '--print-manual'], capture: true,
  install: true, install_dir: get_option('mandir') / 'man1')
custom_target(output: 'cltrail.bash', command: [cltrail, '--print-completion'], capture: true,
  install: true, install_dir: get_option('datadir') / 'bash-completion/completions')
