// Command isolate runs its arguments in new namespaces, where a kubelet can change nothing of the host and reach no other machine.
// The end of that command also ends every container. It needs root.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// confine runs in the new namespaces. Whatever the kubelet and containerd write is private, and the host's settings are read-only.
const confine = `
mount --make-rprivate /
mount -t proc proc /proc
for dir in /run /var/lib /var/log /usr/libexec; do mount -t tmpfs tmpfs $dir; done
for dir in $(findmnt --raw --noheadings --output TARGET --types cgroup,cgroup2) /proc/sys/vm /proc/sys/kernel; do
  mount --bind $dir $dir
  mount -o remount,bind,ro $dir
done
mount --make-rshared /
busybox ip link set lo up
mkdir /run/tmp
TMPDIR=/run/tmp NO_PROXY='*' exec "$@"
`

func main() {
	runtime.LockOSThread() // Pdeathsig follows the thread
	cmd := exec.Command("sh", append([]string{"-euc", confine, "sh"}, os.Args[1:]...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// Pods run as several users, and only root may map more than one.
	ids := []syscall.SysProcIDMap{{Size: 65536}}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Pdeathsig: syscall.SIGKILL,
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, "These tests need root and user namespaces:", err)
		os.Exit(1)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}
