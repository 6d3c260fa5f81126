//go:build unix

package newfile

import (
	"io/fs"
	"os"
	"syscall"
)

func hasHardLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

func copyOwner(file *os.File, from fs.FileInfo) error {
	owner := from.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
}
