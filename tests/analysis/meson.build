foreach name : ['request', 'footprint', 'collector', 'races', 'cache', 'spread', 'item_counts']
  test('analysis ' + name,
    executable(name + '-test', name + '_test.c', dependencies: [analysis_dep, cmocka]))
endforeach
