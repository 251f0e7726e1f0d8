timeline_sources += files('commands.c', 'control.c', 'device_clock.c', 'live.c', 'log.c', 'nvml.c',
  'objects.c', 'placement.c', 'pool.c', 'profiling.c', 'sensors.c', 'stage.c', 'sysfs.c', 'worker.c')

timeline_sources += custom_target('wrappers', output: 'wrappers.c',
  input: 'generate_wrappers.py', depend_files: opencl_api, env: opencl_api_env,
  command: [python, '@INPUT@', '@OUTPUT@', opencl_preprocessor])

timeline_dependencies += dependency('dl')
