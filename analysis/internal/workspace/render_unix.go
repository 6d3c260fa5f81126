//go:build unix

package workspace

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes a command's cancelling end what it has started too, as the program behind a wrapper script.
func stopWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
