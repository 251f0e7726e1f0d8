app_library = static_library('app', 'app/app.c', include_directories: includes,
  dependencies: opencl)
app_dep = declare_dependency(link_with: app_library, include_directories: includes,
  dependencies: opencl)

executable('spmv', 'spmv/spmv.c', dependencies: [app_dep, libm])

subdir('analysis')
