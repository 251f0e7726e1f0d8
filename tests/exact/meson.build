executable('run-kernel', 'runner/main.c', 'runner/memory.c', 'runner/values.c',
  dependencies: [app_dep, libm])
executable('list-forms', 'list_forms.c', dependencies: libcltrail_dep)

# Oclgrind's plugin interface is C++, and exposes the LLVM that Oclgrind was built with.
oclgrind_llvm = find_program('llvm-config-14', required: false)
if oclgrind_llvm.found() and add_languages('cpp', native: false, required: false)
  oclgrind = meson.get_compiler('cpp').find_library('oclgrind', has_headers: 'oclgrind/Plugin.h',
    required: false, disabler: true)
  llvm_headers = run_command(oclgrind_llvm, '--includedir', check: true).stdout().strip()
  shared_module('oclgrind-oracle', 'oclgrind_plugin.cpp', dependencies: oclgrind,
    cpp_args: ['-std=c++23', '-fno-rtti', '-isystem', llvm_headers],
    override_options: 'optimization=0')
endif
