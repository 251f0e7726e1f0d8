test('timeline codec', executable('test-timeline-codec', 'test_codec.c',
  dependencies: [format_dep, cmocka]))

executable('scenarios', 'scenarios.c', dependencies: [app_dep, threads])
shared_module('disguise', 'disguise.c', dependencies: opencl.partial_dependency(compile_args: true))
shared_library('nvidia-ml', 'fake_nvml.c', soversion: '1')

test('sampling schedule', executable('test-schedule', 'test_schedule.c',
  '../../layer/launch/sample_schedule.c', '../../layer/launch/sample_vector.c',
  dependencies: [replay_dep, libm, cmocka]))
