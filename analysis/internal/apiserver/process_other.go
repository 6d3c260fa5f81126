//go:build !linux

package apiserver

import "os/exec"

// endWithParent does nothing: only Linux ties a program's life to its parent's.
func endWithParent(*exec.Cmd) {}
