#!/usr/bin/env bash
# Usage: deploy-tools.sh DIRECTORY
# Puts the programs that `make test-deploy` needs, and that are not on PATH, into DIRECTORY/bin. It needs no root.
set -euo pipefail
dir=$1
mkdir -p "$dir/bin"
PATH=$dir/bin:$PATH

# Usage: lacks PROGRAM INSTALLER
lacks() {
  command -v "$1" >/dev/null && return 1
  command -v "$2" >/dev/null || { echo "Put $1 on PATH, or $2 to fetch it" >&2; exit 1; }
  echo "==> Fetching $1"
}

# Usage: from_conda_forge PROGRAM PACKAGE=VERSION
from_conda_forge() {
  lacks "$1" micromamba || return 0
  micromamba create --yes --quiet --prefix "$dir/$1" --channel conda-forge "$2"
  ln -sf "../$1/bin/$1" "$dir/bin/$1"
}

# Usage: from_debian PROGRAM PACKAGE...
# Unpacks the first of the packages that exists, without installing it, and links its programs.
from_debian() {
  local program=$1 package
  shift
  lacks "$program" apt-get || return 0
  local apt=(apt-get -qq -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$dir"/apt/{lists/partial,cache} "$dir/$program"
  compgen -G "$dir/apt/lists/*Packages*" >/dev/null || "${apt[@]}" update
  for package; do
    if (cd "$dir/$program" && "${apt[@]}" download "$package" 2>"$dir/apt/log"); then
      dpkg-deb --extract "$dir/$program/$package"_*.deb "$dir/$program"
      (cd "$dir/bin" && find "../$program" -type f -regex '.*/\(s?bin/[^/]*\|cni/\(ptp\|host-local\|loopback\)\)' -exec ln -sf {} . ';')
      return
    fi
  done
  cat "$dir/apt/log" >&2
  exit 1
}

from_conda_forge kubelet kubernetes-server=1.34.3
ln -sf ../kubelet/bin/kube-scheduler "$dir/bin"
from_conda_forge helm kubernetes-helm=4.2.0
from_conda_forge tilt tilt=0.36.3
from_conda_forge actionlint actionlint=1.7.12
from_debian containerd containerd
from_debian runc runc
from_debian host-local containernetworking-plugins
# The test's image has no C library, so a busybox that is on PATH may not do.
from_debian busybox-static busybox-static
ln -sf busybox "$dir/bin/busybox-static"
from_debian promtool promtool prometheus
