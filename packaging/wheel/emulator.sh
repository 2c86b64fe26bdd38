# shellcheck shell=bash disable=SC2154
# Runs programs for aarch64 on another processor. It expects toolchain.sh.

install_emulator() {
  conda_install "$top/qemu" 'qemu-execve-aarch64>=10'
}

# Takes a command. Whatever it starts that is for aarch64 goes through qemu, on glibc 2.28 and the
# processor of Graviton 2. That holds in a namespace of its own, which needs Linux 6.7, so the
# system stays as it is. There is no other user there, so the command is not root.
emulated() {
  local sysroot=$work/compilers/$triple/sysroot libgcc
  libgcc=$(dirname "$("$triple-gcc" -print-file-name=libgcc_s.so.1)")
  # These are the first 20 bytes of such a program, and the bits among them that count.
  local magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
  local mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
  # shellcheck disable=SC2016
  QEMU_LD_PREFIX=$sysroot QEMU_SET_ENV=LD_LIBRARY_PATH=$sysroot/lib64:$libgcc \
    QEMU_CPU=${QEMU_CPU:-neoverse-n1} \
    unshare --map-root-user --mount sh -ec '
      mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
      printf %s "$0" >/proc/sys/fs/binfmt_misc/register
      exec unshare --map-user=1000 --map-group=1000 "$@"
    ' ":aarch64:M::$magic:$mask:$top/qemu/bin/qemu-execve-aarch64:" "$@"
}
