app_library = static_library('app', 'app/app.c', include_directories: includes,
  dependencies: opencl)
app_dep = declare_dependency(link_with: app_library, include_directories: includes,
  dependencies: opencl)

spmv_source = custom_target(input: 'spmv/spmv.cl', output: 'spmv_source.h',
  command: [python, embed, '@OUTPUT@', 'spmv_source', '@INPUT@'])
executable('spmv', 'spmv/spmv.c', spmv_source, dependencies: [app_dep, libm])

subdir('analysis')
