// Package newfile writes files that must not exist yet.
package newfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// Write makes a file and its folders, or fails with fs.ErrExist. It claims the name first, and then puts the whole
// text there in one step.
func Write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(claim.Close(), atomic.WriteFile(path, strings.NewReader(text))); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
