embed = files('embed.py')
common = files('device.h', 'layout.h', 'coding.h')

pack_source = custom_target(output: 'pack_source.h', input: [common, 'pack.cl'],
  command: [python, embed, '@OUTPUT@', 'pack_source', '@INPUT@'])
coder_source = custom_target(output: 'coder_source.h', input: [common, 'coder.cl'],
  command: [python, embed, '@OUTPUT@', 'coder_source', '@INPUT@'])
