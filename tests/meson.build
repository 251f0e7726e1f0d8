cmocka = dependency('cmocka')

subdir('instrument')
subdir('format')
subdir('exact')
subdir('layer')
subdir('analysis')
subdir('timeline')
