package apiserver

import (
	"os/exec"
	"syscall"
)

// endWithParent has the kernel end the program if we are killed before we can.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
