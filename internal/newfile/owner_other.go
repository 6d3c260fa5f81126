//go:build !unix

package newfile

import (
	"errors"
	"io/fs"
	"os"
)

func hasHardLinks(fs.FileInfo) bool { return false }

// copyOwner fails, so that files are written in place, and keep their access lists and hard links.
func copyOwner(*os.File, fs.FileInfo) error { return errors.ErrUnsupported }
