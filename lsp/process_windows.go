package lsp

import "syscall"

func processExists(pid int) bool {
	process, err := syscall.OpenProcess(syscall.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = syscall.CloseHandle(process) }()
	event, _ := syscall.WaitForSingleObject(process, 0)
	return event == syscall.WAIT_TIMEOUT
}
