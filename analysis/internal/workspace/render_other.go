//go:build !unix

package workspace

import "os/exec"

func stopWithChildren(*exec.Cmd) {}
