install_subdir('cltrail', install_dir: get_option('includedir'))
