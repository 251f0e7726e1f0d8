format_sources += files('decoder.c', 'encoder.c', 'records.c')

# For the generators that read the OpenCL headers.
opencl_api = files('opencl_api.py')
opencl_api_env = {'PYTHONPATH': meson.current_source_dir(), 'PYTHONDONTWRITEBYTECODE': '1'}
opencl_preprocessor = cc.cmd_array() + get_option('c_args')
