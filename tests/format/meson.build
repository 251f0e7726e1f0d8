sample_dep = declare_dependency(dependencies: reader_dep,
  link_with: static_library('sample', 'sample.c', dependencies: reader_dep))
executable('write-sample', 'write_sample.c', dependencies: sample_dep)

fixture = static_library('fixture', 'fixture.c', dependencies: [sample_dep, glib, cmocka])
foreach name : ['limits', 'options', 'round_trip', 'survival']
  test(name, executable(name + '_test', name + '_test.c', link_with: fixture,
    dependencies: [sample_dep, text_dep, cmocka]), suite: 'format', timeout: 120)
endforeach

subdir('fuzz')
