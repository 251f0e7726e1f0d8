cmocka = dependency('cmocka')

subdir('format')
subdir('exact')
subdir('layer')
subdir('analysis')
subdir('timeline')
