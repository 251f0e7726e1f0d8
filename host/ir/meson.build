ir = static_library('ir', 'arrange.c', 'names.c', 'print.c', 'serialize.c', 'validate.c',
  include_directories: includes, pic: true, gnu_symbol_visibility: 'hidden')
