project('cltrail', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  # c2x is C23, by the name that Debian 12's Meson knows.
  default_options: ['c_std=c2x', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

cc = meson.get_compiler('c')
if not cc.version().version_compare(cc.get_id() == 'gcc' ? '>=16' : '>=22')
  error('cltrail needs GCC 16 or clang 22, not @0@ @1@. Name one in CC.'.format(
    cc.get_id(), cc.version()))
endif
# -Xpreprocessor keeps ccache 4.7 out of its direct mode, which misses a change to an #embed file.
add_project_arguments('-Xpreprocessor', '-D_GNU_SOURCE', '-DCL_TARGET_OPENCL_VERSION=300',
  '-DCLTRAIL_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', language: 'c')

includes = include_directories('.', 'include')
python = find_program('python3')
threads = dependency('threads')
libm = cc.find_library('m')
glib = dependency('glib-2.0')
jansson = dependency('jansson')
zstd = dependency('libzstd')
lzma = dependency('liblzma')
xxhash = dependency('libxxhash')
opencl = dependency('OpenCL')

# Where the layer and the instrumenter are installed. Each part finds the others from its own path.
private_dir = get_option('libdir') / 'cltrail'

# Folders add their subcommands, each a file in host/cli, and what those link with.
commands = []
command_dependencies = []

subdir('include')
subdir('host/ir')
subdir('host/format')
subdir('host/instrument')
subdir('host/replay')
subdir('host/reader')
subdir('host/text')
subdir('host/timeline')
subdir('host/analysis')
subdir('host/report')
subdir('host/export')
subdir('layer')
subdir('host/cli')
subdir('examples')
subdir('bench')
if get_option('tests')
  subdir('tests')
endif
