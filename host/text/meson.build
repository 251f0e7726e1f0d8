text_dep = declare_dependency(
  link_with: static_library('cltrail-text', 'text.c',
    include_directories: includes, dependencies: [glib, jansson]),
  include_directories: includes, dependencies: [glib, jansson])
