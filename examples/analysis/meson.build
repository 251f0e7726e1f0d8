executable('site-bytes', 'site_bytes.c', dependencies: libcltrail_dep)
executable('transpose', 'transpose.c', dependencies: app_dep)
