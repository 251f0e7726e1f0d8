test('timeline codec', executable('test-timeline-codec', 'test_codec.c',
  dependencies: [format_dep, cmocka]))

executable('write-run', 'write_run.c', dependencies: format_dep)
executable('scenarios', 'scenarios.c', dependencies: [app_dep, threads])
shared_module('disguise', 'disguise.c', dependencies: opencl.partial_dependency(compile_args: true))
shared_library('nvidia-ml', 'fake_nvml.c', soversion: '1')
