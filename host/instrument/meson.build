# The clang that preprocesses, and the libclang of the same installation.
clang = find_program(get_option('clang') != '' ? [get_option('clang')] :
  ['clang-15', 'clang-16', 'clang-19', 'clang-22', 'clang'], version: '>=15')
clang_resources = run_command(clang, '-print-resource-dir', check: true).stdout().strip()
fs = import('fs')
llvm_libdir = fs.parent(fs.parent(clang_resources))
libclang = declare_dependency(dependencies: cc.find_library('clang', dirs: llvm_libdir),
  compile_args: ['-isystem', fs.parent(llvm_libdir) / 'include'])

instrumenter = executable('cltrail-instrument',
  'job.c', 'kernel.c', 'main.c', 'show.c', '../format/fields.c',
  'source/listing.c', 'source/options.c', 'source/prepare.c', 'source/preprocess.c',
  'source/profile.c', 'source/unit.c',
  'parse/expressions.c', 'parse/nodes.c', 'parse/program.c', 'parse/translate.c', 'parse/types.c',
  'lower/builder.c', 'lower/builtins.c', 'lower/expressions.c', 'lower/functions.c',
  'lower/integer_builtins.c', 'lower/memory_builtins.c', 'lower/objects.c', 'lower/operators.c',
  'lower/places.c', 'lower/sites.c', 'lower/statements.c', 'lower/storage.c',
  'plan/assemble.c', 'plan/cut.c', 'plan/flow.c', 'plan/plan.c', 'plan/pointers.c', 'plan/probes.c',
  'shadow/calls.c', 'shadow/shadow.c', 'shadow/splice.c',
  c_args: ['-DCLANG_PATH="@0@"'.format(clang.full_path()),
           '-DCLANG_INCLUDE="@0@"'.format(clang_resources / 'include')],
  include_directories: includes, link_with: ir,
  dependencies: [glib, dependency('gio-2.0'), libclang, threads],
  install: true, install_dir: private_dir, install_rpath: llvm_libdir)
